//! Bags, held to BagIt profiles.
