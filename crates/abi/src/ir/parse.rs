//! Reads types and parameter lists as LLVM IR spells them.
//!
//! A list can be pasted from a `define`: names, and attributes that move nothing, are passed over.

use alloc::vec::Vec;
use core::str::FromStr;

use super::tokens::{Parsed, Tokens};
use super::{
    AddressSpace, Extension, Param, ParseSignatureError, Passing, Signature, Type, TypeError,
};

/// Attributes that change no location. Some take a list in parentheses.
const IDLE_ATTRIBUTES: [&str; 20] = [
    "captures",
    "dead_on_return",
    "dead_on_unwind",
    "dereferenceable",
    "dereferenceable_or_null",
    "initializes",
    "noalias",
    "nocapture",
    "nofpclass",
    "nofree",
    "nonnull",
    "noundef",
    "range",
    "readnone",
    "readonly",
    "returned",
    "sret",
    "writable",
    "writeonly",
    "noext",
];

impl FromStr for Type {
    type Err = ParseSignatureError;

    fn from_str(text: &str) -> Parsed<Self> {
        let mut tokens = Tokens::new(text);
        let ty = tokens.ty(0)?;
        match tokens.peek() {
            "" => Ok(ty),
            _ => Err(tokens.expected("the end of the type")),
        }
    }
}

impl FromStr for Signature {
    type Err = ParseSignatureError;

    fn from_str(text: &str) -> Parsed<Self> {
        let (mut tokens, mut signature) = (Tokens::new(text), Self::default());
        while !tokens.peek().is_empty() {
            if !signature.params().is_empty() && !tokens.accept(",") {
                return Err(tokens.expected("`,` or an attribute such as `inreg`"));
            }
            if tokens.accept("...") {
                return match tokens.peek() {
                    "" => Ok(signature.with_variadic()),
                    _ => Err(tokens.expected("nothing after `...`")),
                };
            }
            let start = tokens.position();
            let param = tokens.param()?;
            signature
                .push(param)
                .map_err(|error| tokens.error_from(start, error))?;
        }
        Ok(signature)
    }
}

impl Tokens<'_> {
    fn param(&mut self) -> Parsed<Param> {
        let mut param = Param::new(self.ty(0)?);
        loop {
            let start = self.position();
            param = if self.accept("inreg") {
                param.with_inreg()
            } else if self.accept("zeroext") {
                param.with_extension(Extension::Zero)
            } else if self.accept("signext") {
                param.with_extension(Extension::Sign)
            } else if self.accept("byref") {
                self.pointee(param, Passing::ByRef, start)?
            } else if self.accept("byval") {
                self.pointee(param, Passing::ByVal, start)?
            } else if self.accept("align") {
                param
                    .with_align_bytes(self.number()?)
                    .map_err(|error| self.error_from(start, error))?
            } else if self.skip_idle_attribute()? {
                param
            } else {
                break;
            };
        }
        if self.peek().starts_with('%') {
            self.take();
        }
        Ok(param)
    }

    fn pointee(&mut self, param: Param, passing: Passing, start: usize) -> Parsed<Param> {
        self.expect("(")?;
        let value = self.ty(0)?;
        self.expect(")")?;
        match (param.ty().address_space(), param.pointee()) {
            (None, _) => Err(self.error_from(start, "only a pointer takes `byref` or `byval`")),
            (_, Some(_)) => Err(self.error_from(start, "a parameter takes one `byref` or `byval`")),
            _ => Ok(param.pointing_at(value, passing)),
        }
    }

    fn skip_idle_attribute(&mut self) -> Parsed<bool> {
        if !IDLE_ATTRIBUTES.contains(&self.peek()) {
            return Ok(false);
        }
        self.take();
        let mut open = usize::from(self.accept("("));
        while open > 0 {
            match self.take() {
                "(" => open += 1,
                ")" => open -= 1,
                "" => return Err(self.expected("`)`")),
                _ => {}
            }
        }
        Ok(true)
    }

    /// A type that lies within `depth` others.
    fn ty(&mut self, depth: u32) -> Parsed<Type> {
        let start = self.position();
        let built = match self.peek() {
            "<" | "[" | "{" if depth == Type::MAX_DEPTH => {
                return Err(self.error(TypeError::TooDeep));
            }
            "<" | "[" | "{" => self.composite(depth + 1)?,
            "ptr" => Ok(self.pointer()?),
            _ => self.number_type()?,
        };
        if self.peek() == "*" {
            return Err(self.error("a pointer is written `ptr` or `ptr addrspace(N)`"));
        }
        built.map_err(|error| self.error_from(start, error))
    }

    fn composite(&mut self, depth: u32) -> Parsed<Result<Type, TypeError>> {
        let (built, close) = match self.take() {
            "{" => return Ok(Type::structure(self.fields(depth)?)),
            "[" => (Type::array(self.length()?, self.ty(depth)?), "]"),
            _ if self.accept("{") => (Type::packed_structure(self.fields(depth)?), ">"),
            _ => (Type::vector(self.length()?, self.ty(depth)?), ">"),
        };
        self.expect(close)?;
        Ok(built)
    }

    fn length(&mut self) -> Parsed<u32> {
        let len = self.number()?;
        self.expect("x")?;
        Ok(len)
    }

    fn fields(&mut self, depth: u32) -> Parsed<Vec<Type>> {
        let mut fields = Vec::new();
        while !self.accept("}") {
            if !fields.is_empty() && !self.accept(",") {
                return Err(self.expected("`,` or `}`"));
            }
            fields.push(self.ty(depth)?);
        }
        Ok(fields)
    }

    fn pointer(&mut self) -> Parsed<Type> {
        self.take();
        if !self.accept("addrspace") {
            return Ok(Type::pointer(AddressSpace::Flat));
        }
        self.expect("(")?;
        let last = AddressSpace::ALL.len() - 1;
        let space = self.peek().parse().ok().and_then(AddressSpace::from_number);
        let space = space
            .ok_or_else(|| self.expected(format_args!("an address space from 0 to {last}")))?;
        self.take();
        self.expect(")")?;
        Ok(Type::pointer(space))
    }

    fn number_type(&mut self) -> Parsed<Result<Type, TypeError>> {
        let built =
            match self.peek() {
                "half" => Ok(Type::HALF),
                "bfloat" => Ok(Type::BFLOAT),
                "float" => Ok(Type::FLOAT),
                "double" => Ok(Type::DOUBLE),
                name if name.starts_with('%') => {
                    return Err(self.error("a named type is not known here; write out its fields"));
                }
                word => match word.strip_prefix('i').map(str::parse) {
                    Some(Ok(bits)) => Type::int(bits),
                    _ => return Err(self.expected(
                        "a type (iN, half, bfloat, float, double, ptr, <N x T>, [N x T] or {T, U})",
                    )),
                },
            };
        self.take();
        Ok(built)
    }
}
