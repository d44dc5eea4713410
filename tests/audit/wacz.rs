//! Web archives in the WACZ format.
