use provefix_sandbox::Tree;

use crate::{Layout, Role};

/// The folder of the test that is nearest to the root, with a closing slash unless it is the root.
pub fn test_folder(tree: &Tree, layout: &dyn Layout) -> Option<String> {
    let tests = tree.paths().filter(|path| layout.role(path) == Role::Test && layout.holds_tests(path));
    let nearest = tests.min_by_key(|path| (!path.starts_with(layout.home()), path.matches('/').count()))?;
    Some(nearest[..nearest.rfind('/').map_or(0, |slash| slash + 1)].to_owned())
}
