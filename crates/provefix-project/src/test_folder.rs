use provefix_sandbox::Tree;

use crate::{Layout, Role};

/// The folder of the test that is nearest to the root, with a closing slash unless it is the root.
pub fn test_folder(tree: &Tree, layout: &dyn Layout) -> Option<String> {
    if let Some(folder) = layout.test_folder() {
        return Some(folder.to_owned());
    }
    let tests = tree.paths().filter(|path| layout.role(path) == Role::Test && layout.holds_tests(path));
    let nearest = tests.min_by_key(|path| (!path.starts_with(layout.home()), path.matches('/').count()))?;
    Some(crate::paths::folder(nearest).to_owned())
}
