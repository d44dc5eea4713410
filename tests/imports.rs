//! Checks that no files of `src` import each other in a circle.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// A path such as `["engine", "verify", "Verify"]`, from the crate's root.
type ItemPath = Vec<String>;

/// What each module imports.
type Imports = BTreeMap<ItemPath, Vec<ItemPath>>;

/// Turns `a::{b, c::{d, e}}` into `a::b`, `a::c::d` and `a::c::e`.
fn expand_braces(tree: &str) -> Vec<String> {
    let Some(close) = tree.find('}') else { return vec![tree.trim().to_owned()] };
    let open = tree[..close].rfind('{').unwrap();
    let mut paths = BTreeSet::new();
    let start = tree[..open].rfind(['{', ',']).map_or(0, |at| at + 1);
    let prefix = tree[start..open].trim();
    let names = tree[open + 1..close].split(',').map(str::trim).filter(|name| !name.is_empty());
    let flat: Vec<String> = names.map(|name| format!("{prefix}{name}")).collect();
    if start == 0 {
        return flat;
    }
    paths.extend(expand_braces(&format!("{}{}{}", &tree[..start], flat.join(","), &tree[close + 1..])));
    paths.into_iter().collect()
}

/// The paths that a module's `use` statements name, outside its unit tests.
fn imports_of(module: &ItemPath, code: &str) -> Vec<ItemPath> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut imports = Vec::new();
    for (at, _) in code.match_indices("use ") {
        let before = code[..at].rsplit('\n').next().unwrap().trim();
        if !before.is_empty() && !before.starts_with("pub") {
            continue;
        }
        for path in expand_braces(code[at + "use ".len()..].split(';').next().unwrap()) {
            let mut absolute = module.clone();
            for segment in path.split(" as ").next().unwrap().split("::") {
                match segment {
                    "crate" => absolute.clear(),
                    "super" => drop(absolute.pop()),
                    "self" => {}
                    name => absolute.push(name.to_owned()),
                }
            }
            imports.push(absolute);
        }
    }
    imports
}

fn read_modules(folder: &Path, parent: &ItemPath, modules: &mut Imports) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut module = parent.clone();
        if !["mod", "lib"].contains(&name) {
            module.push(name.to_owned());
        }
        if path.is_dir() {
            read_modules(&path, &module, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") && name != "tests" {
            modules.insert(module.clone(), imports_of(&module, &fs::read_to_string(&path).unwrap()));
        }
    }
}

/// The module that defines an item, found by following each module that only passes it on.
fn home_of(item: &ItemPath, modules: &Imports) -> ItemPath {
    let length = (0..=item.len()).rfind(|&length| modules.contains_key(&item[..length])).unwrap();
    let (module, rest) = item.split_at(length);
    let passed_on = modules[module].iter().find(|import| import.last() == rest.first() && *import != item);
    match passed_on {
        Some(import) => home_of(import, modules),
        None => module.to_vec(),
    }
}

/// Follows the imports of the last module on `trail`, and notes each circle that leads back to the trail.
fn find_circles(
    trail: &mut Vec<ItemPath>,
    modules: &Imports,
    visited: &mut BTreeSet<ItemPath>,
    circles: &mut BTreeSet<String>,
) {
    let module = trail.last().unwrap().clone();
    if !visited.insert(module.clone()) {
        return;
    }
    for import in &modules[&module] {
        let home = home_of(import, modules);
        if home == module {
            continue;
        }
        if let Some(start) = trail.iter().position(|earlier| *earlier == home) {
            let names: Vec<String> = trail[start..].iter().map(|module| module.join("::")).collect();
            circles.insert(names.join(" -> "));
        }
        trail.push(home);
        find_circles(trail, modules, visited, circles);
        trail.pop();
    }
}

fn circles_in(modules: &Imports) -> Vec<String> {
    let (mut visited, mut circles) = (BTreeSet::new(), BTreeSet::new());
    for module in modules.keys() {
        find_circles(&mut vec![module.clone()], modules, &mut visited, &mut circles);
    }
    circles.into_iter().collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut modules = Imports::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Vec::new(), &mut modules);
    assert!(modules.len() > 100);
    let circles = circles_in(&modules);
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_seen_through_a_module_that_passes_a_name_on() {
    let files = [
        ("", "mod a;"),
        ("a", "pub use self::{b::B, c::{C, D}};"),
        ("a::b", "use std::fs;\nuse crate::a::{self, D};"),
        ("a::c", "use super::B;"),
    ];
    let mut modules = Imports::new();
    for (name, code) in files {
        let module: ItemPath = name.split_terminator("::").map(str::to_owned).collect();
        modules.insert(module.clone(), imports_of(&module, code));
    }
    assert!(circles_in(&modules).contains(&"a::b -> a::c".to_owned()));
}
