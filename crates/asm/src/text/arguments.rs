//! The parameters of a macro, and the arguments of a call.
//!
//! Commas and blanks both set arguments apart, except inside parentheses. Blanks beside an operator
//! do not, so `a - 1` and `a -1` are each one argument. A string loses its quotes.

use std::ops::Range;

use amdgpu_targets::Excerpt;

use super::fault::{Fault, Outcome};
use super::scanner::Scanner;
use super::template::Parameter;

/// Gives the value of the expression that comes next. It is there only under `.altmacro`.
pub(super) type Evaluate<'e> = Option<&'e mut dyn FnMut(&mut Scanner<'_>) -> Outcome<i64>>;

/// Takes what follows the name in a `.macro`.
pub(super) fn parameters(line: &mut Scanner<'_>) -> Outcome<Vec<Parameter>> {
    let mut parameters = Vec::<Parameter>::new();
    line.eat(b',');
    while line.peek().is_some() {
        let (start, name) = (line.position, line.name()?);
        if parameters.last().is_some_and(|last| last.is_variadic) {
            return Err(line.fault_from(start, "no parameter may follow one that is `:vararg`"));
        } else if parameters.iter().any(|earlier| earlier.name == name) {
            return Err(line.fault_from(start, "an earlier parameter has this name"));
        }
        let mut parameter = Parameter {
            name: name.to_owned(),
            ..Parameter::default()
        };
        if line.eat(b':') {
            match (line.token_start(), line.word()) {
                (_, "req") => parameter.is_required = true,
                (_, "vararg") => parameter.is_variadic = true,
                (start, _) => {
                    return Err(line.fault_from(start, "a qualifier is `req` or `vararg`"));
                }
            }
        }
        if line.eat_equals() {
            parameter.default = plain(line)?;
        }
        parameters.push(parameter);
        line.eat(b',');
    }
    Ok(parameters)
}

/// Takes the arguments of a call, and gives one for each parameter.
pub(super) fn call(
    line: &mut Scanner<'_>,
    name: Range<usize>,
    parameters: &[Parameter],
    mut evaluate: Evaluate<'_>,
) -> Outcome<Vec<String>> {
    let mut arguments = vec![None; parameters.len()];
    let (mut count, mut has_keyword, mut goes_on) = (0, false, line.peek().is_some());
    while goes_on {
        let start = line.token_start();
        if count == parameters.len() {
            line.remainder();
            let message = format!("the macro takes at most {count} arguments");
            return Err(Fault::new("macro", line.span_from(start), message));
        }
        let keyword = keyword(line, parameters)?;
        if has_keyword && keyword.is_none() {
            return Err(line.expected("`name=value`, as an earlier argument is named"));
        }
        let index = keyword.unwrap_or(count);
        // An empty string is an argument, and so is not replaced by the default.
        let is_given = line.peek().is_some_and(|next| next != b',');
        let is_computed = evaluate.is_some() && matches!(line.peek(), Some(b'%' | b'<'));
        let argument = if parameters[index].is_variadic && !is_computed {
            line.remainder().to_owned()
        } else {
            any(line, &mut evaluate)?
        };
        if is_given || !argument.is_empty() {
            arguments[index] = Some(argument);
        }
        (count, has_keyword) = (count + 1, keyword.is_some());
        goes_on = line.eat(b',') || line.peek().is_some();
    }
    let complete = |(argument, parameter): (Option<String>, &Parameter)| match argument {
        None if parameter.is_required => {
            let missing = Excerpt::new(&parameter.name);
            let message = format!("the macro needs a value for `{missing}`");
            Err(Fault::new("macro", name.clone(), message))
        }
        _ => Ok(argument.unwrap_or_else(|| parameter.default.clone())),
    };
    arguments
        .into_iter()
        .zip(parameters)
        .map(complete)
        .collect()
}

/// Takes the values of an `.irp`. Empty ones at the end do not count.
pub(super) fn values(line: &mut Scanner<'_>, mut evaluate: Evaluate<'_>) -> Outcome<Vec<String>> {
    let (mut values, mut count) = (Vec::new(), 0);
    while let Some(first) = line.peek() {
        values.push(any(line, &mut evaluate)?);
        if first != b',' {
            count = values.len();
        }
        line.eat(b',');
    }
    values.truncate(count);
    Ok(values)
}

/// Takes `name=`, if that comes next, and gives the place of the parameter.
fn keyword(line: &mut Scanner<'_>, parameters: &[Parameter]) -> Outcome<Option<usize>> {
    let mut ahead = line.clone();
    let name = ahead.word();
    let span = ahead.span_from(line.position);
    if !name.starts_with(|first: char| !first.is_ascii_digit()) || !ahead.eat_equals() {
        return Ok(None);
    }
    *line = ahead;
    let index = parameters.iter().position(|it| it.name == name);
    index.map(Some).ok_or_else(|| {
        let message = format!("the macro has no parameter `{}`", Excerpt::new(name));
        Fault::new("macro", span, message)
    })
}

fn any(line: &mut Scanner<'_>, evaluate: &mut Evaluate<'_>) -> Outcome<String> {
    match (line.peek(), evaluate) {
        (Some(b'%'), Some(evaluate)) => {
            line.position += 1;
            Ok(evaluate(line)?.to_string())
        }
        (Some(b'<'), Some(_)) => bracketed(line).map_or_else(|| plain(line), Ok),
        _ => plain(line),
    }
}

/// Takes `<text>`, in which `!` escapes the next character.
fn bracketed(line: &mut Scanner<'_>) -> Option<String> {
    if operator_len(line.rest()) != 1 {
        return None;
    }
    let (mut text, mut characters) = (String::new(), line.text[line.position + 1..].chars());
    loop {
        match characters.next()? {
            '>' => break,
            '!' => text.push(characters.next()?),
            character => text.push(character),
        }
    }
    line.position = line.text.len() - characters.as_str().len();
    Some(text)
}

fn plain(line: &mut Scanner<'_>) -> Outcome<String> {
    let (start, mut text, mut depth) = (line.token_start(), String::new(), 0_usize);
    let mut follows_operator = false;
    loop {
        let end = line.position;
        let Some(next) = line.peek() else {
            line.position = end;
            if depth > 0 {
                return Err(line.fault_from(start, "a `(` in this argument has no `)`"));
            }
            return Ok(text);
        };
        let (has_blank, operator) = (line.position > end, operator_len(line.rest()));
        if depth > 0 && has_blank {
            text.push(' ');
        } else if depth == 0 && (next == b',' || has_blank && operator == 0 && !follows_operator) {
            return Ok(text);
        }
        follows_operator = operator > 0;
        match next {
            b'=' if operator == 1 && !has_blank => return Err(line.expected("an argument")),
            b'"' => text.push_str(line.quoted()?),
            _ if follows_operator => {
                text.push_str(&line.text[line.position..][..operator]);
                line.position += operator;
            }
            _ => text.push_str(line.token()),
        }
        depth = (depth + usize::from(next == b'(')).saturating_sub(usize::from(next == b')'));
    }
}

/// The length of the operator that `text` starts with, or 0. `%` is none, and a lone `.` is one.
fn operator_len(text: &[u8]) -> usize {
    match text {
        [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'<', b'<' | b'>', ..] | [b'>', b'>', ..] => 2,
        [b'.', next, ..] if next.is_ascii_alphanumeric() || b"_.$@?".contains(next) => 0,
        [first, ..] => b"+-~/*.=|^&!<>".contains(first).into(),
        [] => 0,
    }
}
