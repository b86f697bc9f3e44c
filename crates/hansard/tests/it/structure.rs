//! The modules in one folder of source do not import each other in a circle. Cargo sees to the same between crates.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::files;

/// The names that lead from a crate's root to a module or an item.
type ItemPath = Vec<String>;
/// For each module, the siblings that it uses.
type Uses = BTreeMap<ItemPath, BTreeSet<ItemPath>>;

/// Expands `a::{b, c::{d, e}}` into its three paths.
fn expand(tree: &str) -> Vec<ItemPath> {
    let innermost = Regex::new(r"((?:\w+::)*)\{([^{}]*)\}").unwrap();
    let mut list = tree.to_owned();
    while let Some(found) = innermost.captures(&list) {
        let items = found[2].split(',').map(str::trim).filter(|item| !item.is_empty());
        let expanded: Vec<String> = items.map(|item| format!("{}{item}", &found[1])).collect();
        list = list.replacen(&found[0], &expanded.join(","), 1);
    }
    list.split(',').map(|path| path.trim().split("::").map(str::to_owned).collect()).collect()
}

/// Every path in a module's source that stays within its crate, from the crate's root.
fn paths_in(module: &[String], source: &str) -> Vec<ItemPath> {
    let code = source.split("#[cfg(test)]\nmod tests").next().unwrap();
    let code = Regex::new(r"(?m)^\s*//.*").unwrap().replace_all(code, "");
    let own = Regex::new(r"\b(?:crate|super|self)(?:::\w+)*::(?:\{[^;]*\}|\w+)").unwrap();
    let mut paths = Vec::new();
    for written in own.find_iter(&code).flat_map(|found| expand(found.as_str())) {
        let mut path = module.to_vec();
        for name in written {
            match name.as_str() {
                "crate" => path.clear(),
                "super" => path.truncate(path.len().saturating_sub(1)),
                "self" => {}
                _ => path.push(name),
            }
        }
        paths.push(path);
    }
    paths
}

fn uses_among(sources: &BTreeMap<ItemPath, String>) -> Uses {
    // A name that a parent takes from one of its modules stands for that module.
    let mut handed_on = BTreeMap::new();
    for (parent, source) in sources {
        let source = source.replace("pub use self::", "pub use ").replace("pub use ", "pub use self::");
        for path in paths_in(parent, &source) {
            if path.starts_with(parent) && path.len() > parent.len() + 1 {
                handed_on.insert([&parent[..], &path[path.len() - 1..]].concat(), path);
            }
        }
    }
    let mut uses = Uses::new();
    for (module, source) in sources {
        for path in paths_in(module, source) {
            let shared = module.iter().zip(&path).take_while(|(own, other)| own == other).count();
            let (Some(user), Some(mut used)) = (module.get(..=shared), path.get(..=shared)) else { continue };
            if !sources.contains_key(used) {
                let Some(origin) = handed_on.get(used) else { continue };
                used = &origin[..=shared];
            }
            if used != user {
                uses.entry(user.to_vec()).or_default().insert(used.to_vec());
            }
        }
    }
    uses
}

fn in_circles(uses: &Uses) -> Vec<String> {
    let reaches_itself = |start: &&ItemPath| {
        let mut reached = BTreeSet::new();
        let mut pending = Vec::from_iter(&uses[*start]);
        while let Some(module) = pending.pop() {
            if reached.insert(module) {
                pending.extend(uses.get(module).into_iter().flatten());
            }
        }
        reached.contains(start)
    };
    uses.keys().filter(reaches_itself).map(|module| module.join("::")).collect()
}

fn sources_of(folder: &Path) -> BTreeMap<ItemPath, String> {
    let mut sources = BTreeMap::new();
    for file in files(folder).iter().filter(|file| file.extension().is_some_and(|extension| extension == "rs")) {
        let relative = file.strip_prefix(folder).unwrap().with_extension("");
        let mut module: ItemPath = relative.iter().map(|name| name.to_string_lossy().into_owned()).collect();
        if module.last().is_some_and(|name| name == "tests") {
            continue;
        }
        module.pop_if(|name| matches!(name.as_str(), "mod" | "lib" | "main"));
        sources.insert(module, fs::read_to_string(file).unwrap());
    }
    sources
}

#[test]
fn no_modules_import_each_other() {
    let mut circles = BTreeMap::new();
    for package in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()).unwrap().flatten() {
        let modules = in_circles(&uses_among(&sources_of(&package.path().join("src"))));
        if !modules.is_empty() {
            circles.insert(package.file_name(), modules);
        }
    }
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_through_lists_and_through_a_parents_names() {
    let circles_if_c_has = |source: &str| {
        let sources = [
            (vec![], "pub use self::a::A;"),
            (vec!["a"], "use crate::{Error, b::{self, B}};"),
            (vec!["b"], "fn f() { super::c::g() }"),
            (vec!["c"], source),
        ];
        let owned =
            |(path, source): (Vec<&str>, &str)| (path.into_iter().map(str::to_owned).collect(), source.to_owned());
        in_circles(&uses_among(&sources.into_iter().map(owned).collect()))
    };
    assert_eq!(circles_if_c_has("use crate::A;"), ["a", "b", "c"]);
    assert!(circles_if_c_has("// crate::a\nuse crate::Error;").is_empty());
}
