//! The interfaces that a method helps to fit by its shape. Asked at a method, a server leaves out
//! those that only a type which embeds the method's own has all the members for.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use warden_check::Group;
use warden_files::read_source;
use warden_scope::Index;

use super::family::{DOUBTFUL, FOREIGN, counterparts};
use super::search::{Declaration, Search, ask_for_places};
use crate::Error;
use crate::hierarchy::Place;
use crate::target::Target;

impl Search<'_> {
    /// Each of the namesakes that belongs to an interface, with what implements it.
    pub(super) async fn interfaces(
        &mut self,
        asked: &Declaration,
        namesakes: &[Declaration],
    ) -> Result<Vec<(Place, Vec<Place>)>, Error> {
        let is_signature =
            |it: &&Declaration| it.head.is_member && !it.head.has_body && !it.is(asked);
        let all = Vec::from_iter(namesakes.iter().filter(is_signature));
        let found =
            join_all(Vec::from_iter(all.iter().map(|it| counterparts(self.checkout, it)))).await;
        let mut interfaces = Vec::new();
        for (interface, found) in all.iter().zip(found) {
            let found = found?;
            if found.is_empty() && interface.head.has_types_of(&asked.head) {
                self.strangers.insert(interface.place(), DOUBTFUL);
            }
            interfaces.push((interface.place(), found));
        }
        Ok(interfaces)
    }

    /// Names the libraries' interfaces that have the method, and that such an embedding type fits.
    pub(super) async fn find_foreign_interfaces(
        &mut self,
        name: &str,
        group: &Group,
    ) -> Result<(), Error> {
        let checkout = self.checkout;
        let mut waiting =
            Vec::from_iter(self.family.iter().filter_map(|it| it.head.owner().map(str::to_owned)));
        let (mut seen, mut types) = (BTreeSet::new(), BTreeSet::new());
        while let Some(owner) = waiting.pop() {
            if !seen.insert(owner.clone()) {
                continue;
            }
            let word = owner.clone();
            let holders = move |index: &mut Index| index.files_with(&word);
            for path in checkout.files.repository()?.search(group, holders).await? {
                let Some(source) = self.source(&path).await else { continue };
                for span in source.embedders(&owner) {
                    waiting.extend(source.text.get(span.clone()).map(str::to_owned));
                    types.insert((path.clone(), span.start));
                }
            }
        }
        let fitted = types.iter().map(|(path, at)| async move {
            let target = Target::at(checkout, path, *at).await?;
            ask_for_places(checkout, &target.server, "textDocument/implementation", target.params())
                .await
        });
        let fitted =
            join_all(Vec::from_iter(fitted)).await.into_iter().collect::<Result<Vec<_>, _>>()?;
        for (path, at) in BTreeSet::from_iter(fitted.concat()) {
            let Some(Ok(text)) = (!self.inventory.owns(&path)).then(|| read_source(&path)) else {
                continue;
            };
            let all = checkout.extents(&path, &text).await.unwrap_or_default();
            let Some(interface) = all.iter().find(|it| it.name_starts.contains(&at)) else {
                continue;
            };
            let method =
                all.iter().find(|it| it.name == name && interface.span.contains(&it.name_start()));
            self.strangers.extend(method.map(|it| ((path, it.name_start()), FOREIGN)));
        }
        Ok(())
    }
}
