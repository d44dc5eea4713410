//! A descriptor names its profile by a word or a URL, and the plain profile has had several of each.

/// Says whether a name or a URL means the plain Data Package profile, of any version.
pub fn is_standard_profile(profile: &str) -> bool {
    let is_bare_name = !profile.contains('/');
    let is_official_url = profile.contains("://datapackage.org/") || profile.contains("frictionlessdata.io/");
    if !is_bare_name && !is_official_url {
        return false;
    }
    let file_name = profile.trim_end_matches('#').rsplit('/').next().unwrap_or_default();
    matches!(file_name.trim_end_matches(".json"), "datapackage" | "data-package")
}
