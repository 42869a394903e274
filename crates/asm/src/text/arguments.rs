//! The parameters of a macro, and the arguments of a call.
//!
//! Commas and blanks both set arguments apart, except inside parentheses. Blanks beside an operator
//! do not, so `a - 1` and `a -1` are each one argument. A string loses its quotes.

use std::borrow::Cow;
use std::ops::Range;

use amdgpu_targets::Excerpt;

use super::fault::{Fault, Outcome, Rule};
use super::template::{Parameter, Parameters};
use super::tokens::{Scanner, Tokens};

/// Gives the value of the expression that comes next. It is there only under `.altmacro`.
pub(super) type Evaluate<'e> = Option<&'e mut dyn FnMut(&mut Scanner<'_>) -> Outcome<i64>>;

/// Takes what follows the name in a `.macro`.
pub(super) fn parameters(line: &mut Scanner<'_>) -> Outcome<Parameters> {
    let mut parameters = Parameters::default();
    line.eat(b',');
    while line.peek().is_some() {
        let (start, name) = (line.position, line.name()?);
        if parameters.all.last().is_some_and(|last| last.is_variadic) {
            return Err(line.fault_from(start, "no parameter may follow one that is `:vararg`"));
        } else if parameters.place_of(name).is_some() {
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
            parameter.default = plain(line)?.into_owned();
        }
        parameters.push(parameter);
        line.eat(b',');
    }
    Ok(parameters)
}

/// Takes the arguments of a call, and gives one for each parameter.
pub(super) fn call<'a>(
    line: &mut Scanner<'a>,
    name: Range<usize>,
    declared: &'a Parameters,
    mut evaluate: Evaluate<'_>,
) -> Outcome<Vec<Cow<'a, str>>> {
    let parameters = &declared.all;
    let mut arguments = vec![None; parameters.len()];
    let (mut count, mut has_keyword, mut goes_on) = (0, false, line.peek().is_some());
    while goes_on {
        let start = line.token_start();
        if count == parameters.len() {
            line.remainder();
            let message = format!("the macro takes at most {count} arguments");
            return Err(Fault::new(Rule::MACRO, line.span_from(start), message));
        }
        let keyword = keyword(line, declared)?;
        if has_keyword && keyword.is_none() {
            return Err(line.expected("`name=value`, as an earlier argument is named"));
        }
        let index = keyword.unwrap_or(count);
        // An empty string is an argument, and so is not replaced by the default.
        let is_given = line.peek().is_some_and(|next| next != b',');
        let is_computed = evaluate.is_some() && matches!(line.peek(), Some(b'%' | b'<'));
        let argument = if parameters[index].is_variadic && !is_computed {
            line.remainder().into()
        } else {
            any(line, &mut evaluate)?
        };
        if is_given || !argument.is_empty() {
            arguments[index] = Some(argument);
        }
        (count, has_keyword) = (count + 1, keyword.is_some());
        goes_on = line.eat(b',') || line.peek().is_some();
    }
    let complete = |(argument, parameter): (Option<Cow<'a, str>>, &'a Parameter)| match argument {
        None if parameter.is_required => {
            let missing = Excerpt::new(&parameter.name);
            let message = format!("the macro needs a value for `{missing}`");
            Err(Fault::new(Rule::MACRO, name.clone(), message))
        }
        _ => Ok(argument.unwrap_or(Cow::Borrowed(&parameter.default))),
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
        values.push(any(line, &mut evaluate)?.into_owned());
        if first != b',' {
            count = values.len();
        }
        line.eat(b',');
    }
    values.truncate(count);
    Ok(values)
}

/// Takes `name=`, if that comes next, and gives the place of the parameter.
fn keyword(line: &mut Scanner<'_>, parameters: &Parameters) -> Outcome<Option<usize>> {
    let mut ahead = line.clone();
    let name = ahead.word();
    let span = ahead.span_from(line.position);
    if !name.starts_with(|first: char| !first.is_ascii_digit()) || !ahead.eat_equals() {
        return Ok(None);
    }
    *line = ahead;
    let index = parameters.place_of(name);
    index.map(Some).ok_or_else(|| {
        let message = format!("the macro has no parameter `{}`", Excerpt::new(name));
        Fault::new(Rule::MACRO, span, message)
    })
}

fn any<'a>(line: &mut Scanner<'a>, evaluate: &mut Evaluate<'_>) -> Outcome<Cow<'a, str>> {
    match (line.peek(), evaluate) {
        (Some(b'%'), Some(evaluate)) => {
            line.position += 1;
            Ok(evaluate(line)?.to_string().into())
        }
        (Some(b'<'), Some(_)) => bracketed(line).map_or_else(|| plain(line), |it| Ok(it.into())),
        _ => plain(line),
    }
}

/// Takes `<text>`, in which `!` escapes the next character.
fn bracketed(line: &mut Scanner<'_>) -> Option<String> {
    if operator_len(line.bytes()) != 1 {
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

/// Adds the bytes `part` of `line` to an argument that starts at `start`. Most are one run of it.
fn extend<'a>(argument: &mut Cow<'a, str>, line: &'a str, start: usize, part: Range<usize>) {
    match argument {
        Cow::Borrowed(so_far) if start + so_far.len() == part.start => {
            *so_far = &line[start..part.end]
        }
        _ => argument.to_mut().push_str(&line[part]),
    }
}

fn plain<'a>(line: &mut Scanner<'a>) -> Outcome<Cow<'a, str>> {
    let (start, mut text, mut depth) = (line.token_start(), Cow::Borrowed(""), 0_usize);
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
        let (has_blank, operator) = (line.position > end, operator_len(line.bytes()));
        if depth > 0 && has_blank {
            text.to_mut().push(' ');
        } else if depth == 0 && (next == b',' || has_blank && operator == 0 && !follows_operator) {
            return Ok(text);
        }
        follows_operator = operator > 0;
        let token = line.position;
        match next {
            b'=' if operator == 1 && !has_blank => return Err(line.expected("an argument")),
            b'"' => text.to_mut().push_str(line.quoted()?),
            _ if follows_operator => line.position += operator,
            _ => _ = line.token(),
        }
        if next != b'"' {
            extend(&mut text, line.text, start, line.span_from(token));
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
