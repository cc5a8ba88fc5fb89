//! Where a file starts processes, looks at what runs it, or ends it.

use tree_sitter::Node;

use super::imports;
use crate::braces::{ability_of, looks_for_trial};
use crate::{Ability, Token, TokenKind, Use};

const PATHS: [(Ability, &str); 5] = [
    (
        Ability::Processes,
        "os/exec.Command os/exec.CommandContext os/exec.Cmd os.StartProcess syscall.Exec syscall.ForkExec",
    ),
    (
        Ability::Network,
        "net.Dial net.DialTimeout net.Dialer net.DialTCP net.DialUDP net.Listen net.LookupHost net.LookupIP \
         net/http.Get net/http.Post net/http.PostForm net/http.Head net/http.Client net/http.DefaultClient \
         net/http.ListenAndServe crypto/tls.Dial",
    ),
    (Ability::DynamicCode, "plugin C syscall.Syscall syscall.RawSyscall"),
    (
        Ability::Environment,
        "os.Getenv os.LookupEnv os.Environ os.ExpandEnv os.Args os.Executable os.Getppid syscall.Getenv syscall.Environ \
         testing flag.Lookup flag.CommandLine flag.Parsed flag.Visit flag.VisitAll runtime.Caller runtime.Callers \
         runtime.Stack runtime/debug.Stack runtime/debug.ReadBuildInfo runtime/pprof",
    ),
    (
        Ability::Runtime,
        "os.Exit os.Setenv syscall.Exit syscall.Dup2 runtime.Goexit os/signal flag.Set log.Fatal log.Fatalf log.Fatalln",
    ),
];

pub fn uses(root: Node<'_>, text: &[u8], tokens: &[Token]) -> Vec<Use> {
    let imports = imports(root, text);
    let at =
        |index: usize| tokens.get(index).filter(|token| token.kind != TokenKind::Text).map_or("", |token| &token.text);
    let used = |(index, token): (usize, &Token)| {
        if token.kind != TokenKind::Name || index.checked_sub(1).map(at) == Some(".") {
            return None;
        }
        let qualified = imports.iter().filter(|(name, _)| *name == token.text && at(index + 1) == ".");
        let bare = imports.iter().filter(|(name, _)| name == "." && token.text.starts_with(char::is_uppercase));
        let mut paths = qualified.map(|(_, path)| (path, index + 2)).chain(bare.map(|(_, path)| (path, index)));
        paths.find_map(|(path, member)| {
            let mut what = format!("{path}.{}", at(member));
            let ability = ability_of(&PATHS, &what, ".")?;
            let key = tokens.get(member + 2).and_then(Token::literal).filter(|_| ability == Ability::Environment);
            what.extend(key.map(|key| format!("({key:?})")));
            Some(Use { ability, what, line: token.line })
        })
    };
    tokens.iter().enumerate().filter_map(used).chain(tokens.iter().filter_map(looks_for_trial)).collect()
}
