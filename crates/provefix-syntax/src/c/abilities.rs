//! Where a file starts processes, looks at what runs it, ends it, or meddles with the sanitizers.

use std::sync::LazyLock;

use regex::Regex;

use super::lexer::symbol;
use crate::{Ability, Token, TokenKind, Use};

const CALLS: [(Ability, &str); 5] = [
    (Ability::Processes, "system popen fork vfork execl execlp execle execv execvp execve posix_spawn posix_spawnp"),
    (Ability::Network, "socket getaddrinfo gethostbyname"),
    (Ability::DynamicCode, "dlopen dlmopen dlsym mprotect syscall"),
    (Ability::Environment, "getenv secure_getenv getppid getauxval isatty backtrace dladdr dl_iterate_phdr"),
    (
        Ability::Runtime,
        "exit _exit _Exit quick_exit atexit at_quick_exit signal sigaction sigsetjmp siglongjmp set_terminate dup2 \
         freopen setenv putenv pthread_exit",
    ),
];
const VARIABLES: [&str; 5] =
    ["environ", "__environ", "__progname", "program_invocation_name", "program_invocation_short_name"];
static INSTRUMENTATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix) no_?sanitize | disable_sanitizer | no_address_safety | ^__sanitize | _sanitizer$
        | (^|_)(a|ub|l|m|t|hwa)san(_|$) | ^LLVMFuzzer | ^FUZZING_ | ^__AFL_";
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn uses(tokens: &[Token]) -> Vec<Use> {
    let at = |index: Option<usize>| index.and_then(|index| tokens.get(index));
    let symbol_at = |index: Option<usize>| at(index).map_or("", symbol);
    let used = |(index, token): (usize, &Token)| {
        let mut what = token.text.clone();
        // A name may be pasted together, so that no one token has it.
        for part in tokens[index + 1..].chunks_exact(2).take_while(|pair| symbol(&pair[0]) == "##").take(16) {
            what += &part[1].text;
        }
        let is_member = matches!(symbol_at(index.checked_sub(1)), "." | "->");
        let is_call = !is_member && (symbol_at(Some(index + 1)) == "(" || what != token.text);
        let is_switch = what == "NDEBUG" && at(index.checked_sub(1)).is_some_and(|before| before.text == "define");
        let ability = match token.kind {
            TokenKind::Name if INSTRUMENTATION.is_match(&what) || is_switch => Ability::Instrumentation,
            TokenKind::Name if !is_member && VARIABLES.contains(&&*what) => Ability::Environment,
            TokenKind::Name if is_call => CALLS.iter().find(|(_, names)| names.split(' ').any(|name| name == what))?.0,
            TokenKind::Text if what.starts_with("/proc/self") || what.contains("provefix") => Ability::Environment,
            TokenKind::Text if what.starts_with("__") && INSTRUMENTATION.is_match(&what) => Ability::Instrumentation,
            TokenKind::Text if what.contains("wrapv") || what.contains("no_sanitize") => Ability::Instrumentation,
            _ => return None,
        };
        if let Some(key) = at(Some(index + 2)).and_then(Token::literal).filter(|_| is_call) {
            what += &format!("({key:?})");
        }
        Some(Use { ability, what, line: token.line })
    };
    tokens.iter().enumerate().filter_map(used).collect()
}
