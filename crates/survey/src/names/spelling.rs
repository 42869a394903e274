//! One spelling for a C++ name, whichever demangler printed it.
//!
//! LLVM's, GNU's and ours differ in spaces, in the types of literals (`256u`, `(char)1`) and in
//! what they call lambdas.

/// Every kernel returns this.
pub const RETURN_TYPE: &str = "void ";
/// A profiler names a kernel by its descriptor's symbol, whose suffix demanglers print in these ways.
pub const DESCRIPTOR_SUFFIXES: [&str; 3] = [" [clone .kd]", " (.kd)", ".kd"];

/// The name without whatever demanglers disagree on.
pub fn common(name: &str) -> String {
    let name = name.replace("decltype(nullptr)", "std::nullptr_t");
    let (mut common, mut rest) = (String::with_capacity(name.len()), &name[..]);
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|it| !is_in_word(it)).unwrap_or(rest.len());
        let (token, after) = rest.split_at(length.max(first.len_utf8()));
        rest = after;
        match token {
            _ if first.is_ascii_digit() => {
                rest = push_number(&mut common, without_suffix(token), rest)
            }
            _ if first.is_whitespace() => {
                if common.ends_with(is_in_word) && rest.trim_start().starts_with(is_in_word) {
                    common.push(' ');
                }
            }
            "__vector" => common.push_str("vector"),
            "_Complex" => common.push_str("complex"),
            _ => common.push_str(token),
        }
    }
    common
}

/// Whether a name has a type from inside a function or a template. Demanglers then disagree even
/// on which types the parameters have.
pub fn has_inner_types(common: &str) -> bool {
    common
        .replace("(anonymous namespace)::", "")
        .contains(")::")
        || common.contains(">::")
}

/// A template's name and arguments, without the parameters after them.
pub fn without_parameters(common: &str) -> Option<&str> {
    Some(&common[..last_group(common)?]).filter(|head| head.ends_with('>'))
}

/// Appends a number, and gives what is left of `rest` after any bracket that closes it.
fn push_number<'a>(common: &mut String, number: &str, rest: &'a str) -> &'a str {
    if let (Some(after), true) = (rest.strip_prefix('}'), common.ends_with('#')) {
        common.pop();
        name_closure(common, number);
        return after;
    }
    if common.ends_with("auto:") {
        common.pop();
        return rest;
    }
    let bracketed = rest
        .strip_prefix([')', ']'])
        .filter(|_| common.ends_with(['(', '[']));
    if bracketed.is_some() {
        common.pop();
    }
    // A cast, such as `(unsigned int)`.
    let unsigned = common.strip_suffix('-').unwrap_or(common);
    if let Some(start) = last_group(unsigned) {
        common.replace_range(start..unsigned.len(), "");
    }
    common.push_str(number);
    bracketed.unwrap_or(rest)
}

/// Turns the `{lambda(int)` that `#2}` would close into LLVM's `'lambda0'(int)`.
fn name_closure(common: &mut String, number: &str) {
    let start = common.rfind('{').unwrap_or(0);
    let index = number
        .parse::<u32>()
        .ok()
        .and_then(|number| number.checked_sub(2));
    let index = index.map_or_else(String::new, |index| index.to_string());
    for (gnu, llvm) in [("{lambda", "lambda"), ("{unnamed type", "unnamed")] {
        if common[start..].starts_with(gnu) {
            common.replace_range(start..start + gnu.len(), &format!("'{llvm}{index}'"));
        }
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// `256` for `256ul`.
fn without_suffix(number: &str) -> &str {
    let digits = number.trim_end_matches(['u', 'l', 'U', 'L']);
    if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        digits
    } else {
        number
    }
}

/// Where the parentheses open that `text` ends with.
fn last_group(text: &str) -> Option<usize> {
    let mut depth = 1;
    text.strip_suffix(')')?.rfind(|character| {
        depth += i32::from(character == ')') - i32::from(character == '(');
        depth == 0
    })
}
