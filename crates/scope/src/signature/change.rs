//! Which old parameter each new one is, in the declaration that was asked about and in its kin.

use std::collections::BTreeMap;

use super::{Head, Kind, Parameter, Source};

/// The old and the new parameters of one declaration, without its receiver.
#[derive(Clone, Debug)]
pub(super) struct Change {
    pub old: Vec<Parameter>,
    pub new: Vec<Slot>,
    pub takes_receiver: bool,
}

/// One new parameter.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub parameter: Parameter,
    /// The old one that it is.
    pub from: Option<usize>,
    /// What the calls pass that have nothing for it.
    pub value: Option<String>,
}

impl Change {
    /// Matches by name. A pattern is also matched by any name in it.
    pub(super) fn new(
        head: &Head,
        new: Vec<Parameter>,
        values: &BTreeMap<String, String>,
    ) -> Result<Self, String> {
        let is_pattern = |it: &Parameter| !it.binds.contains(&it.name);
        let mut slots = Vec::<Slot>::new();
        for parameter in new {
            let is_same = |old: &Parameter| {
                let overlaps = old.binds.iter().any(|it| parameter.binds.contains(it));
                old.name == parameter.name
                    || (is_pattern(old) && is_pattern(&parameter) && overlaps)
            };
            let is_free = |at: &usize| slots.iter().all(|it| it.from != Some(*at));
            let from = (0..head.parameters.len())
                .filter(is_free)
                .find(|&at| is_same(&head.parameters[at]));
            let rest = |it: &Parameter| it.is_rest().then_some(it.kind);
            if from.is_some_and(|at| rest(&head.parameters[at]) != rest(&parameter)) {
                return Err(format!(
                    "`{}` cannot change between taking one argument and taking many. Give the new \
                     parameter another name.",
                    parameter.name
                ));
            }
            let value = parameter.keys().find_map(|key| values.get(key)).cloned();
            slots.push(Slot { parameter, from, value });
        }
        let is_known =
            |name: &&String| slots.iter().any(|it| it.parameter.keys().any(|it| it == *name));
        if let Some(name) = values.keys().find(|name| !is_known(name)) {
            return Err(format!("`payload` has `{name}`, which is no parameter in `text`."));
        }
        Ok(Self { old: head.parameters.clone(), new: slots, takes_receiver: head.takes_receiver })
    }

    /// The old parameters that are gone, each after its index.
    pub(super) fn removed(&self) -> impl Iterator<Item = (usize, &Parameter)> {
        let all = self.old.iter().enumerate();
        all.filter(|(at, _)| self.new.iter().all(|it| it.from != Some(*at)))
    }

    /// Whether every call that was right means the same as it stands.
    pub(super) fn keeps_calls(&self) -> bool {
        let has_rest = self.old.iter().any(|it| it.kind == Kind::Rest);
        let keeps = |(at, Slot { parameter: new, from, value }): (usize, &Slot)| match *from {
            None => value.is_none() && !new.is_required() && !(has_rest && new.has_position()),
            Some(from) => {
                let old = &self.old[from];
                (!old.has_position() || (new.has_position() && from == at))
                    && (!old.takes_keyword() || new.takes_keyword())
                    && !(old.loses_default(new) || (old.is_optional && value.is_some()))
            }
        };
        self.removed().next().is_none() && self.new.iter().enumerate().all(keeps)
    }

    /// Whether a further argument by position would now be taken.
    pub(super) fn takes_more(&self) -> bool {
        self.new.iter().any(|it| it.from.is_none() && it.parameter.kind <= Kind::Rest)
    }

    /// The same change for a call with further arguments, which no parameter takes before or after.
    pub(super) fn with_surplus(&self) -> Option<Self> {
        let (mut change, rest) =
            (self.clone(), Parameter { kind: Kind::Rest, ..Parameter::default() });
        change.new.push(Slot { parameter: rest.clone(), from: Some(self.old.len()), value: None });
        change.old.push(rest);
        self.new.iter().all(|it| !it.parameter.is_rest()).then_some(change)
    }

    /// The same change to an override or an overload, whose parameters may have other names, and be
    /// more or fewer. `Err` says why there is none.
    pub(super) fn of_kin(&self, source: &Source, head: &Head) -> Result<Self, String> {
        let own = &head.parameters;
        let mut change =
            Self { old: own.clone(), new: Vec::new(), takes_receiver: head.takes_receiver };
        let counterparts = Vec::from_iter((0..own.len()).map(|at| self.counterpart(at, &own[at])));
        let own_at = |theirs: usize| counterparts.iter().position(|it| *it == Some(theirs));
        let kept = |at: usize| Slot { parameter: own[at].clone(), from: Some(at), value: None };
        let mut positional = (0..self.old.len()).filter(|&at| self.old[at].has_position());
        let is_short = positional.any(|at| own_at(at).is_none());
        if is_short && own.iter().any(|it| it.kind == Kind::Rest) {
            change.new.extend((0..own.len()).map(kept));
            let reason = "this declaration takes the arguments in bulk";
            return if self.keeps_calls() { Ok(change) } else { Err(reason.to_owned()) };
        }

        let mut extras = Vec::from_iter((0..own.len()).filter(|&at| counterparts[at].is_none()));
        let has_keywords = source.calls.dialect().has_keywords;
        let (mut needed, mut has_gap) = (0, false);
        for Slot { parameter: new, from, value } in &self.new {
            let is_same = |at: &mut usize| {
                own[*at].name == new.name || (new.is_rest() && own[*at].kind == new.kind)
            };
            let at = from.map_or_else(|| extras.extract_if(.., is_same).next(), own_at);
            let mut parameter = match (at, from) {
                (Some(at), Some(from)) => followed(&own[at], &self.old[*from], new),
                (Some(at), None) => own[at].clone(),
                (None, Some(_)) if has_keywords || !new.has_position() => {
                    has_gap |= new.has_position();
                    continue;
                }
                (None, _) => new.clone(),
            };
            if has_gap && parameter.kind == Kind::Positional {
                return Err(format!("this declaration lacks a parameter before `{}`", new.name));
            } else if has_gap && parameter.kind == Kind::Either {
                parameter.kind = Kind::Keyword;
            }
            // An implementation may leave out the parameters at the end, and a signature may not.
            let may_go = is_short && !has_keywords && (head.has_body || !new.is_required());
            let may_go = may_go && (head.has_body || value.is_none());
            change.new.push(Slot { parameter, from: at, value: value.clone() });
            if at.is_some() || (from.is_none() && !may_go) {
                needed = change.new.len();
            }
        }
        change.new.truncate(needed);
        change.new.extend(extras.into_iter().map(kept));
        change.new.sort_by_key(|it| it.parameter.kind.max(Kind::Either));
        let required = change.new.iter().rposition(|it| it.parameter.is_required()).unwrap_or(0);
        for Slot { parameter, .. } in &mut change.new[..required] {
            if let Some(required) =
                source.calls.required(parameter).filter(|_| parameter.is_optional)
            {
                *parameter = required;
            }
        }
        fault(change.new.iter().map(|it| &it.parameter), has_keywords)
            .map_or(Ok(change), |fault| Err(format!("in this declaration {fault}")))
    }

    /// The old parameter that gets the argument which another declaration's gets.
    fn counterpart(&self, position: usize, own: &Parameter) -> Option<usize> {
        if own.has_position() && self.old.get(position).is_some_and(Parameter::has_position) {
            return Some(position);
        }
        self.old.iter().position(|it| match own.is_rest() {
            true => it.kind == own.kind,
            false => it.name == own.name && (it.kind == Kind::Keyword || own.kind == Kind::Keyword),
        })
    }
}

impl Parameter {
    /// The names under which a value can be given for it.
    fn keys(&self) -> impl Iterator<Item = &str> {
        let blank = self.name.starts_with("_ ").then_some("_");
        std::iter::once(&self.name).chain(&self.binds).map(String::as_str).chain(blank)
    }
}

/// Another declaration's parameter, once its counterpart has gone from `old` to `new`. What it had
/// in common with that follows.
fn followed(own: &Parameter, old: &Parameter, new: &Parameter) -> Parameter {
    let kind = if new.kind == old.kind { own.kind } else { new.kind };
    if own.text == old.text {
        return Parameter { item: own.item, kind, ..new.clone() };
    }
    let mut own = Parameter { kind, ..own.clone() };
    let is_retyped = own.typed == old.typed && !own.typed.is_empty() && !new.typed.is_empty();
    let name = own.text.find(&own.name).map_or(0, |at| at + own.name.len());
    let place =
        own.text[name..].find(&own.typed).map(|at| name + at).or(own.text.rfind(&own.typed));
    if let Some(at) = place.filter(|_| is_retyped) {
        own.text.replace_range(at..at + own.typed.len(), &new.typed);
        own.typed.clone_from(&new.typed);
    }
    own
}

/// What a grammar lets pass in a list of parameters, and the language does not.
pub(super) fn fault<'a>(
    parameters: impl IntoIterator<Item = &'a Parameter>,
    has_keywords: bool,
) -> Option<String> {
    let mut before = Vec::<&Parameter>::new();
    for it in parameters {
        if let Some(name) =
            it.binds.iter().find(|name| before.iter().any(|it| it.binds.contains(name)))
        {
            return Some(format!("`{name}` would be declared twice"));
        }
        let is_in_the_way = |earlier: &&&Parameter| {
            // Without keywords, a default before a required parameter is for those who pass nothing there.
            let is_skipped = earlier.is_optional && (has_keywords || earlier.default.is_none());
            earlier.kind > it.kind.max(Kind::Either)
                || (earlier.is_rest() && earlier.kind == it.kind)
                || (is_skipped && it.has_position() && it.is_required())
        };
        if let Some(earlier) = before.iter().find(is_in_the_way) {
            return Some(format!("`{}` cannot follow `{}`", it.text, earlier.text));
        }
        before.push(it);
    }
    None
}
