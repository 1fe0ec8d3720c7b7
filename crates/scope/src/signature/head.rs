//! A function's declaration, and which others have to agree with it.

use std::ops::Range;

use super::{List, Source};

/// How an argument gets to a parameter, in the order in which a list has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    #[default]
    Positional,
    /// By its position or by its name.
    Either,
    /// It takes all further positional arguments.
    Rest,
    Keyword,
    /// It takes all other keyword arguments.
    KeywordRest,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Parameter {
    /// Its item in the list.
    pub item: usize,
    pub kind: Kind,
    /// What it is matched by. For a pattern or a blank, that is its text.
    pub name: String,
    /// The variables that it declares.
    pub binds: Vec<String>,
    /// All of it, as it would stand alone.
    pub text: String,
    /// Its type.
    pub typed: String,
    pub is_optional: bool,
    pub default: Option<String>,
    /// Whether that means the same in any file.
    pub is_constant: bool,
    /// Whether it also declares a member of its class.
    pub is_member: bool,
}

impl Parameter {
    pub(super) fn has_position(&self) -> bool {
        self.kind < Kind::Rest
    }

    pub(super) fn is_rest(&self) -> bool {
        matches!(self.kind, Kind::Rest | Kind::KeywordRest)
    }

    pub(super) fn takes_keyword(&self) -> bool {
        matches!(self.kind, Kind::Either | Kind::Keyword)
    }

    /// Its default, if a call can pass that in its stead.
    pub(super) fn constant(&self) -> Option<&str> {
        self.default.as_deref().filter(|_| self.is_constant)
    }

    /// Whether a call that leaves it out gets something else from its `new` self.
    pub(super) fn loses_default(&self, new: &Self) -> bool {
        let plain = |default: &String| default.replace(char::is_whitespace, "").replace('\'', "\"");
        let [old, default] = [self, new].map(|it| it.default.as_ref().map(plain));
        self.is_optional && (!new.is_optional || (old.is_some() && old != default))
    }

    pub(super) fn is_required(&self) -> bool {
        !self.is_optional && !self.is_rest()
    }
}

/// The type that a method belongs to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Owner {
    pub name: String,
    pub bases: Vec<String>,
    pub members: Vec<String>,
    /// Whether whatever has its members fits it.
    pub is_shape: bool,
}

/// One declaration of a function. Offsets are bytes.
#[derive(Clone, Debug, Default)]
pub struct Head {
    /// Its name.
    pub name: Range<usize>,
    /// Where a second name of it starts, as in `exports.f = function g() {}`.
    pub other_name: Option<usize>,
    /// For a constructor, where the name of its class starts.
    pub class: Option<usize>,
    /// Whether it belongs to a type or an object.
    pub is_member: bool,
    /// Whether it is more than a signature.
    pub has_body: bool,
    /// Whether it is all that its module exports, which each importer names for itself.
    pub is_module: bool,
    /// Whether it is only that, and has no name of its own.
    pub is_nameless: bool,
    pub(crate) list: List,
    /// The first parameter, where a call's receiver goes there.
    pub(crate) receiver: Option<Parameter>,
    /// The others.
    pub(crate) parameters: Vec<Parameter>,
    /// Whether a call by way of its type passes the receiver as an argument.
    pub(crate) takes_receiver: bool,
    /// The variables that its body names.
    pub(crate) variables: Vec<Range<usize>>,
    /// Where its body reads all the parameters at once.
    pub(crate) reads_all: Option<Range<usize>>,
    /// Why code that does not name it may depend on its parameters.
    pub(crate) tie: Option<String>,
    /// The same for the declarations of one file that are one function if they have one name.
    pub(crate) scope: usize,
    pub(crate) owner: Option<Owner>,
    /// Whether it is an example in a comment.
    pub is_example: bool,
}

/// Whether two declarations of one name have to take the same arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinship {
    /// Their texts show no reason.
    None,
    /// One may stand for the other, though nothing says so.
    Perhaps,
    /// They do.
    Sure,
}

impl Head {
    /// Where its parameters start, which tells it from the others in its file.
    pub fn start(&self) -> usize {
        self.list.span.start
    }

    /// The name of the type or the trait that it belongs to.
    pub fn owner(&self) -> Option<&str> {
        self.owner.as_ref().map(|it| it.name.as_str())
    }

    /// Whether another declaration of its name and its file is an overload of it.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.scope == other.scope
    }

    /// What ties it to a namesake in ways that servers do not follow: it is an overload, a stub, or
    /// a member of an interface that the other's class fits.
    pub fn kinship(&self, source: &Source, other: &Self, other_source: &Source) -> Kinship {
        let owners = [self, other].map(|it| it.owner.as_ref());
        let [owner, other_owner] = [self, other].map(|it| it.owner().filter(|it| !it.is_empty()));
        let [names, other_names] =
            [self, other].map(|it| Vec::from_iter(it.parameters.iter().map(|it| &it.name)));
        let has_names = names == other_names;
        let is_in_file = source.path == other_source.path;
        if is_in_file && self.is_beside(other) {
            return Kinship::Sure;
        } else if source.twin().as_ref() == Some(&other_source.path) {
            // A prototype's method has no class around it.
            return match owner.zip(other_owner) {
                _ if owner == other_owner => Kinship::Sure,
                Some(_) => Kinship::None,
                None if names.len() == other_names.len() && self.is_member == other.is_member => {
                    Kinship::Sure
                }
                None => Kinship::Perhaps,
            };
        }
        // The class may get the other members from a base, or leave them to a subclass.
        let is_alike =
            (has_names && !names.is_empty()) || (names.len() > 1 && self.has_types_of(other));
        let fit = |shape: &Owner, class: &Owner| {
            let has_all = shape.members.iter().all(|it| class.members.contains(it));
            match () {
                () if shape.is_shape && class.bases.contains(&shape.name) => Kinship::Sure,
                () if has_all && has_names && is_alike && !source.calls.dialect().fits_silently => {
                    Kinship::Perhaps
                }
                () if !shape.is_shape || class.is_shape => Kinship::None,
                () if has_all && has_names && source.calls.dialect().fits_silently => Kinship::Sure,
                () if is_alike || (has_all && names.len() == other_names.len()) => Kinship::Perhaps,
                () => Kinship::None,
            }
        };
        let has_stub = !is_in_file && source.may_share_functions(&other_source.path);
        match owners {
            [Some(one), Some(two)] => fit(one, two).max(fit(two, one)),
            _ if has_stub && is_alike => Kinship::Perhaps,
            _ => Kinship::None,
        }
    }

    /// Whether both declare the same types for their parameters.
    pub fn has_types_of(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|it| it.parameters.iter().map(|it| &it.typed));
        own.clone().all(|it| !it.is_empty()) && own.eq(theirs)
    }
}
