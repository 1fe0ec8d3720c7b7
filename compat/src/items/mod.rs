//! Every public item of the five library crates, by its released path. Nothing here is run: each
//! line compiles only while the item is as a host would have used it.

#![allow(dead_code, unused_parens, clippy::type_complexity)]

/// The type has these traits.
macro_rules! implements {
    ($type:ty: $($trait:path),+ $(,)?) => {
        const _: () = {
            fn check() where $($type: $trait,)+ {}
        };
    };
}

/// The struct has fields of these types. Without a last `..` it has no others, since a host can
/// write it as a literal.
macro_rules! fields {
    ($name:ident; $($field:ident: $type:ty,)+ ..) => {
        const _: fn($name) = |it| {
            $(let _: *const $type = &raw const it.$field;)+
        };
    };
    ($name:ident; $($field:ident: $type:ty),+ $(,)?) => {
        fields! { $name; $($field: $type,)+ .. }
        const _: fn() -> $name = || $name { $($field: crate::items::any()),+ };
    };
}

/// A host can make each of these variants. Without a last `..` there are no others, since a host
/// can match them all.
macro_rules! variants {
    ($name:ident; $($variant:ident $(($($item:ty),+))? $({ $($field:ident: $type:ty),+ })?,)+ ..) => {
        $(const _: fn() -> $name = || $name::$variant
            $(($(crate::items::any::<$item>()),+))?
            $({ $($field: crate::items::any::<$type>()),+ })?;)+
    };
    ($name:ident; $($variant:ident $(($($item:ty),+))? $({ $($field:ident: $type:ty),+ })?),+ $(,)?) => {
        variants! { $name; $($variant $(($($item),+))? $({ $($field: $type),+ })?,)+ .. }
        const _: fn($name) = |it| match it {
            $($name::$variant { .. } => {})+
        };
    };
}

/// The type or crate has functions that take and return these types. Their futures are `Send`.
macro_rules! functions {
    ($owner:ident;) => {};
    ($owner:ident; fn $name:ident $inputs:tt -> impl Iterator<Item = $item:ty>; $($rest:tt)*) => {
        functions! { @call $owner $name $inputs |mut items| -> Option<$item> { items.next() } }
        functions! { $owner; $($rest)* }
    };
    ($owner:ident; fn $name:ident $inputs:tt $(-> $output:ty)?; $($rest:tt)*) => {
        functions! { @call $owner $name $inputs |output| $(-> $output)? { output } }
        functions! { $owner; $($rest)* }
    };
    ($owner:ident; async fn $name:ident $inputs:tt $(-> $output:ty)?; $($rest:tt)*) => {
        functions! { @call $owner $name $inputs |future| $(-> $output)? { crate::items::spawned(future) } }
        functions! { $owner; $($rest)* }
    };
    (@call $owner:ident $name:ident ($($input:ident: $type:ty),* $(,)?)
        |$result:pat_param| $(-> $output:ty)? { $finish:expr }) => {
        const _: () = {
            fn check($($input: $type),*) {
                let $result = $owner::$name($($input),*);
                let _output: ($($output)?) = $finish;
            }
        };
    };
}

/// Both paths lead to one type.
macro_rules! same_types {
    ($($left:ty = $right:ty;)+) => {
        $(const _: fn($left) -> $right = |it| it;)+
    };
}

mod agent_tool;
mod catalog;
mod edits;
mod lsp_proto;
mod server_manager;
mod traits;

/// Stands for a value of any type.
fn any<T>() -> T {
    unreachable!("this module is only compiled")
}

/// The output of a future that can be sent to another thread.
fn spawned<T>(_: impl Future<Output = T> + Send) -> T {
    any()
}
