//! A random function, values to call it with, and a random caller.

use std::fmt;

use amdgpu_abi::{
    Caller, CodeObjectVersion, FunctionError, FunctionLayout, KernelLayout, KernelOptions, Needs,
    Param, Passing, Signature, Target, Type,
};
use anyhow::Result;
use fastrand::Rng;

use super::constant::Constant;
use crate::conform::signatures;

pub struct Case {
    /// Its place in its module, which names its functions.
    pub index: usize,
    pub signature: Signature,
    pub needs: Needs,
    pub layout: FunctionLayout,
    /// A value for each parameter: an address, for one that is `byval`.
    pub arguments: Vec<Constant>,
    pub result: Option<Constant>,
    pub caller: CallSite,
}

/// The kernel or function that makes the call.
pub struct CallSite {
    /// `None` for a function.
    pub kernel: Option<Signature>,
    pub needs: Needs,
    pub lds_kernel_id: Option<u32>,
    pub ours: Caller,
}

impl Case {
    pub fn random(
        index: usize,
        target: Target,
        version: CodeObjectVersion,
        rng: &mut Rng,
    ) -> Result<Self> {
        let needs = signatures::needs(rng);
        let (signature, returns, layout) = loop {
            let (signature, returns) = (signature(rng)?, result_type(rng)?);
            match FunctionLayout::new(target, &signature, returns.as_ref(), needs) {
                Err(FunctionError::OddVector { .. }) => {}
                layout => break (signature, returns, layout?),
            }
        };
        Ok(Self {
            index,
            layout,
            arguments: signature
                .params()
                .iter()
                .map(|param| Constant::random(param.ty(), rng))
                .collect(),
            result: returns.map(|ty| Constant::random(&ty, rng)),
            caller: CallSite::random(needs, target, version, rng)?,
            signature,
            needs,
        })
    }

    pub fn return_type(&self) -> String {
        self.result
            .as_ref()
            .map_or("void".to_owned(), |result| result.ty.to_string())
    }

    /// Whether the argument at `index` is a constant that its parts hold.
    pub fn is_direct(&self, index: usize) -> bool {
        self.signature.params()[index].passing() != Passing::ByVal
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} f({}) needing {}",
            self.layout.target(),
            self.return_type(),
            self.signature,
            self.needs
        )
    }
}

impl CallSite {
    /// Most callers have all that the callee needs, as they must for the program to be defined.
    fn random(
        callee_needs: Needs,
        target: Target,
        version: CodeObjectVersion,
        rng: &mut Rng,
    ) -> Result<Self> {
        let needs = signatures::needs(rng)
            | if rng.u32(..4) == 0 {
                Needs::empty()
            } else {
                callee_needs
            };
        if rng.u32(..3) == 0 {
            let layout = FunctionLayout::new(target, &Signature::default(), None, needs)?;
            return Ok(Self {
                kernel: None,
                needs,
                lds_kernel_id: None,
                ours: Caller::from(&layout),
            });
        }
        let signature = signatures::kernel(rng);
        let options = KernelOptions::new().with_needs(needs).with_version(version);
        let ours = Caller::from(&KernelLayout::new(target, &signature, options)?);
        let lds_kernel_id = (rng.u32(..4) != 0).then(|| rng.u32(..130));
        let ours = lds_kernel_id.map_or(ours, |id| ours.with_lds_kernel_id(id));
        Ok(Self {
            kernel: Some(signature),
            needs,
            lds_kernel_id,
            ours,
        })
    }
}

/// Now and then with the buffer pointers that only functions are compared on.
fn signature(rng: &mut Rng) -> Result<Signature> {
    let mut params = signatures::function(rng).params().to_vec();
    if rng.u32(..10) == 0 {
        let buffer = Param::new(format!("ptr addrspace({})", rng.u32(7..=8)).parse()?);
        params.insert(
            rng.usize(..=params.len()),
            if rng.bool() {
                buffer.with_inreg()
            } else {
                buffer
            },
        );
    }
    Ok(Signature::new(params)?)
}

/// Now and then close to the most that registers hold.
fn result_type(rng: &mut Rng) -> Result<Option<Type>> {
    Ok(match rng.u32(..10) {
        0 | 1 => None,
        2 => Some(Type::structure([
            Type::array(rng.u32(29..=32), Type::I32)?,
            signatures::ty(rng),
        ])?),
        _ => Some(signatures::ty(rng)),
    })
}
