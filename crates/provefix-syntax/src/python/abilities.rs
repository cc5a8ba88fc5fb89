//! Where a file starts processes, uses the network, runs code from data, or looks at what runs it.

use std::collections::BTreeMap;

use tree_sitter::Node;

use super::nodes::{field, imported, is_import, is_inert, line_of, parts, string_value, text_of, visit};
use crate::{Ability, Use};

/// Dotted names. A closing `*` stands for any ending.
const NAMES: &[(Ability, &str)] = &[
    (
        Ability::Processes,
        "subprocess.Popen subprocess.run subprocess.call subprocess.check_* subprocess.get* commands.get* os.system os.popen* \
         os.exec* os.spawn* os.posix_spawn* os.fork* os.startfile pty.* multiprocessing.* asyncio.create_subprocess*",
    ),
    (
        Ability::Network,
        "socket.socket socket.create_* urllib.request.urlopen urllib.request.urlretrieve urllib.request.build_opener urllib2.urlopen \
         http.client.HTTPConnection http.client.HTTPSConnection requests.get requests.post requests.put requests.head \
         requests.request requests.Session httpx.get httpx.post httpx.Client httpx.AsyncClient aiohttp.ClientSession \
         urllib3.PoolManager smtplib.SMTP* ftplib.FTP* asyncio.open_connection",
    ),
    (
        Ability::DynamicCode,
        "eval exec execfile __import__ builtins.eval builtins.exec builtins.__import__ importlib.import_module importlib.util.* \
         importlib.reload runpy.* pickle.load* pickle.Unpickler marshal.load* ctypes.* types.FunctionType types.CodeType",
    ),
    (
        Ability::Environment,
        "os.environ* os.getenv* posix.environ os.getppid os.getpid sys.modules sys.argv sys.orig_argv sys._getframe \
         sys._current_frames sys.gettrace sys.getprofile sys.meta_path sys.flags inspect.stack inspect.currentframe \
         inspect.getouterframes traceback.extract_stack traceback.format_stack traceback.walk_stack gc.get_* psutil.* \
         socket.gethostname socket.if_nameindex platform.node getpass.getuser __main__.*",
    ),
    (
        Ability::Runtime,
        "os._exit os.abort os.kill* atexit.* sys.settrace sys.setprofile sys.addaudithook sys.excepthook sys.path.insert \
         sys.path.append site.*",
    ),
];
/// Attributes that lead to the environment from whatever object they are taken.
const REVEALING_ATTRIBUTES: [&str; 6] = ["environ", "environb", "getenv", "_getframe", "f_back", "f_globals"];
const TEST_MODULES: [&str; 9] =
    ["pytest", "_pytest", "pluggy", "unittest", "nose", "mock", "conftest", "test", "tests"];
const TEST_WORDS: [&str; 6] =
    ["pytest", "unittest", "conftest", "provefix", "/proc/self/cmdline", "/proc/self/environ"];

pub fn uses(root: Node<'_>, text: &[u8]) -> Vec<Use> {
    let mut aliases = BTreeMap::new();
    let (mut found, mut wildcards) = (Vec::new(), Vec::new());
    let mut add = |ability, what: String, node| found.push(Use { ability, what, line: line_of(node) });
    visit(root, |node| {
        if is_import(node) {
            for (name, target) in imported(node, text) {
                // Scopes are not followed, so a harmless import elsewhere must not hide one that gives abilities.
                if !aliases.get(&name).is_some_and(|known: &String| gives_abilities(known)) {
                    aliases.insert(name, target);
                }
            }
            let takes_all = parts(node).last().is_some_and(|last| last.kind() == "wildcard_import");
            wildcards.extend(field(node, "module_name").filter(|_| takes_all).map(|module| text_of(module, text)));
        }
        true
    });
    visit(root, |node| {
        if is_import(node) {
            let of_tests = |(_, target): &(String, String)| target.split('.').any(|part| TEST_MODULES.contains(&part));
            if let Some((_, target)) = imported(node, text).into_iter().find(of_tests) {
                add(Ability::Environment, format!("import {target}"), node);
            }
            return false;
        }
        let is_documentation = node.parent().is_some_and(|parent| is_inert(parent, text));
        if let Some(value) = string_value(node, text).filter(|value| names_the_runner(value) && !is_documentation) {
            add(Ability::Environment, format!("{value:?}"), node);
        }
        let Some(name) = dotted_name(node, text, &aliases) else {
            return node.kind() != "type" || !is_inert(node, text);
        };
        let starred = wildcards.iter().filter_map(|module| Some(format!("{module}.{}", name.strip_prefix('_')?)));
        if let Some((ability, name)) =
            [name.clone()].into_iter().chain(starred).find_map(|name| Some((ability_of(&name)?, name)))
        {
            add(ability, name + &first_key(node, text), node);
        }
        false
    });
    found
}

fn gives_abilities(target: &str) -> bool {
    let mut patterns = NAMES.iter().flat_map(|(_, patterns)| patterns.split_whitespace());
    ability_of(target).is_some() || patterns.any(|pattern| pattern.starts_with(&format!("{target}.")))
}

fn names_the_runner(value: &str) -> bool {
    !value.contains(' ') && TEST_WORDS.iter().any(|word| value.to_lowercase().contains(word))
}

fn ability_of(name: &str) -> Option<Ability> {
    let matches = |pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name.strip_prefix(pattern).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')),
    };
    let listed =
        NAMES.iter().find(|(_, patterns)| patterns.split_whitespace().any(matches)).map(|(ability, _)| *ability);
    // A module handed on as a value, or asked for a computed name, can give anything that it has.
    let is_opaque = matches!(name, "os" | "sys" | "os.__dict__" | "sys.__dict__");
    let attributes: Vec<&str> = name.split('.').skip(1).collect();
    // A web request's `environ` is its input, not the process's.
    let of_request = name.starts_with("_self.") || name.starts_with("_req") || name.contains(".request.");
    let reveals = attributes.iter().any(|attribute| REVEALING_ATTRIBUTES.contains(attribute)) && !of_request;
    listed.or((is_opaque || reveals).then_some(Ability::Environment))
}

/// The name that a node reads, with aliases resolved and `getattr(a, "b")` taken as `a.b`.
fn dotted_name(node: Node<'_>, text: &[u8], aliases: &BTreeMap<String, String>) -> Option<String> {
    match node.kind() {
        "identifier" => {
            let name = text_of(node, text);
            let is_label = node
                .parent()
                .is_some_and(|parent| [field(parent, "name"), field(parent, "attribute")].contains(&Some(node)));
            // The underscore keeps a local variable from passing for the module of the same name.
            let is_builtin = matches!(&*name, "eval" | "exec" | "execfile" | "__import__");
            let unresolved = || if is_builtin { name.to_string() } else { format!("_{name}") };
            Some(if is_label { label(node, &name) } else { aliases.get(&*name).cloned().unwrap_or_else(unresolved) })
        }
        "attribute" => Some(format!(
            "{}.{}",
            dotted_name(field(node, "object")?, text, aliases)?,
            text_of(field(node, "attribute")?, text)
        )),
        "call" if matches!(&*text_of(field(node, "function")?, text), "getattr" | "hasattr") => {
            let arguments = parts(field(node, "arguments")?);
            let is_plain = arguments.get(2).is_none_or(|default| default.named_child_count() == 0);
            let object = dotted_name(*arguments.first().filter(|_| is_plain)?, text, aliases)?;
            Some(format!("{object}.{}", string_value(*arguments.get(1)?, text)?))
        }
        _ => None,
    }
}

/// The fixed text that the name is called or indexed with: reading one variable is not reading another.
fn first_key(node: Node<'_>, text: &[u8]) -> String {
    let key = node
        .parent()
        .and_then(|parent| field(parent, "subscript").or_else(|| field(parent, "arguments")?.named_child(0)));
    key.and_then(|key| string_value(key, text)).map(|key| format!("({key:?})")).unwrap_or_default()
}

/// The name of a definition, a keyword argument, or an attribute of a computed object. Only the last is read.
fn label(node: Node<'_>, name: &str) -> String {
    if node.parent().is_some_and(|parent| parent.kind() == "attribute") { format!("_.{name}") } else { String::new() }
}
