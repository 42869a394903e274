//! Code is given every input unless an `amdgpu-no-*` attribute says that it does not need one.

use core::fmt;
use core::str::FromStr;

use amdgpu_targets::Excerpt;

use super::InputError;

const PREFIX: &str = "amdgpu-no-";

/// Declares each flag once, with its bit and the suffix of its attribute.
macro_rules! needs {
    ($($(#[$($attribute:tt)+])+ $flag:ident = $bit:literal, $name:literal;)+) => {
        bitflags::bitflags! {
            /// The inputs that a kernel or function, or anything that it calls, may read.
            ///
            /// The default is all of them. The text form is `all`, `none`, or a comma-separated list
            /// of the suffixes of LLVM's `amdgpu-no-*` attributes.
            ///
            /// ```
            /// use amdgpu_abi::Needs;
            ///
            /// let needs: Needs = "dispatch-ptr,workitem-id-y".parse()?;
            /// assert_eq!(needs, Needs::DISPATCH_PTR | Needs::WORKITEM_ID_Y);
            /// assert!(needs.attributes().any(|name| name == "amdgpu-no-queue-ptr"));
            /// assert_eq!(Needs::from_attributes(needs.attributes())?, needs);
            /// # Ok::<(), amdgpu_abi::InputError>(())
            /// ```
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub struct Needs: u32 {
                $(
                    $(#[$($attribute)+])+
                    const $flag = 1 << $bit;
                )+
            }
        }

        const ATTRIBUTES: &[(Needs, &str)] = &[$((Needs::$flag, concat!("amdgpu-no-", $name))),+];
    };
}

needs! {
    /// The address of the dispatch packet.
    DISPATCH_PTR = 0, "dispatch-ptr";
    /// The address of the queue.
    QUEUE_PTR = 1, "queue-ptr";
    /// The dispatch's index in its queue.
    DISPATCH_ID = 2, "dispatch-id";
    /// The hidden arguments.
    IMPLICITARG_PTR = 3, "implicitarg-ptr";
    /// Flat access to scratch.
    FLAT_SCRATCH_INIT = 4, "flat-scratch-init";
    /// The kernel's row in the table of LDS variables.
    LDS_KERNEL_ID = 5, "lds-kernel-id";
    /// The workgroup's ID in X.
    WORKGROUP_ID_X = 6, "workgroup-id-x";
    /// The workgroup's ID in Y.
    WORKGROUP_ID_Y = 7, "workgroup-id-y";
    /// The workgroup's ID in Z.
    WORKGROUP_ID_Z = 8, "workgroup-id-z";
    /// The cluster's ID in X.
    CLUSTER_ID_X = 9, "cluster-id-x";
    /// The cluster's ID in Y.
    CLUSTER_ID_Y = 10, "cluster-id-y";
    /// The cluster's ID in Z.
    CLUSTER_ID_Z = 11, "cluster-id-z";
    /// The work-item's ID in X.
    WORKITEM_ID_X = 12, "workitem-id-x";
    /// The work-item's ID in Y.
    WORKITEM_ID_Y = 13, "workitem-id-y";
    /// The work-item's ID in Z.
    WORKITEM_ID_Z = 14, "workitem-id-z";
    /// The hidden hostcall buffer.
    HOSTCALL_PTR = 15, "hostcall-ptr";
    /// The hidden heap.
    HEAP_PTR = 16, "heap-ptr";
    /// The hidden state that synchronises several grids.
    MULTIGRID_SYNC_ARG = 17, "multigrid-sync-arg";
    /// The hidden default device queue.
    DEFAULT_QUEUE = 18, "default-queue";
    /// The hidden completion action.
    COMPLETION_ACTION = 19, "completion-action";
}

impl Needs {
    /// What a function with these attributes needs. Those that are not `amdgpu-no-*` are passed over.
    ///
    /// # Errors
    ///
    /// An `amdgpu-no-*` attribute is not one of LLVM 22's.
    pub fn from_attributes<'a>(
        attributes: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, InputError> {
        let mut suffixes = attributes
            .into_iter()
            .filter_map(|name| name.trim_matches('"').strip_prefix(PREFIX));
        suffixes.try_fold(Self::all(), |needs, suffix| {
            Ok(needs - Self::from_suffix(suffix)?)
        })
    }

    /// The `amdgpu-no-*` attribute of each input that is not needed.
    pub fn attributes(self) -> impl Iterator<Item = &'static str> + Clone {
        let unneeded = ATTRIBUTES
            .iter()
            .filter(move |&&(flag, _)| !self.contains(flag));
        unneeded.map(|&(_, name)| name)
    }

    /// The attribute suffix of each input that is needed.
    pub fn names(self) -> impl Iterator<Item = &'static str> + Clone {
        self.complement()
            .attributes()
            .map(|name| &name[PREFIX.len()..])
    }

    pub(super) fn list(self, separator: &'static str) -> impl fmt::Display {
        List {
            needs: self,
            separator,
        }
    }

    fn from_suffix(suffix: &str) -> Result<Self, InputError> {
        let found = ATTRIBUTES
            .iter()
            .find(|(_, name)| name[PREFIX.len()..].eq_ignore_ascii_case(suffix));
        found.map(|&(flag, _)| flag).ok_or(InputError::UnknownNeed {
            name: Excerpt::new(suffix),
        })
    }
}

impl Default for Needs {
    fn default() -> Self {
        Self::all()
    }
}

struct List {
    needs: Needs,
    separator: &'static str,
}

impl fmt::Display for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, name) in self.needs.names().enumerate() {
            write!(f, "{}{name}", if index == 0 { "" } else { self.separator })?;
        }
        Ok(())
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_all() {
            f.write_str("all")
        } else if self.names().next().is_none() {
            f.write_str("none")
        } else {
            self.list(",").fmt(f)
        }
    }
}

impl FromStr for Needs {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        match text.trim() {
            text if text.eq_ignore_ascii_case("all") => Ok(Self::all()),
            text if text.eq_ignore_ascii_case("none") => Ok(Self::empty()),
            list => list
                .split(',')
                .map(|name| Self::from_suffix(name.trim()))
                .collect(),
        }
    }
}
