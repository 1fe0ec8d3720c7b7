//! The calls of a constructor: those of its class, and of each subclass that inherits it.

use std::collections::BTreeSet;
use std::sync::Arc;

use warden_scope::signature::{Call, Class, Kinship, Site, Source};

use super::family::declared;
use super::search::{Declaration, Search, Sought, Standing, word_at};
use crate::Error;
use crate::hierarchy::Place;

/// The class at a place, in its file.
type Found = (Arc<Source>, Class);

impl Search<'_> {
    pub(super) async fn gather_constructor(&mut self, asked: &Declaration) -> Result<(), Error> {
        let Some(class) = asked.head.class else { return Ok(()) };
        let place = (asked.source.path.clone(), class);
        // Its overloads are in its class, and a stub declares that class again.
        let twins = self.twins(&asked.source, word_at(&asked.source.text, class)).await?;
        for place in [place.clone()].into_iter().chain(twins) {
            self.follow(place.clone(), Sought::Class, Standing::Sure).await?;
            let Some((source, class)) = self.class_at(&place).await else { continue };
            for it in class.constructors.iter().filter_map(|&at| declared(&source, at)) {
                if asked.head.kinship(&asked.source, &it.head, &it.source) == Kinship::Sure {
                    self.admit(it);
                }
            }
        }
        let Some((source, class)) = self.class_at(&place).await else { return Ok(()) };
        self.add_calls(&source, &class.to_self, Standing::Sure);
        // A base that makes objects of its own class makes those of this one too.
        for (source, base) in self.ancestors(&source, &class.bases).await? {
            self.add_calls(&source, &base.to_self, Standing::Shared);
        }
        Ok(())
    }

    /// Takes in a subclass. `base` is where it names the class that has the constructor.
    pub(super) async fn follow_heir(
        &mut self,
        place: Place,
        base: usize,
        mut standing: Standing,
    ) -> Result<(), Error> {
        let Some((source, class)) = self.class_at(&place).await else { return Ok(()) };
        let earlier = Vec::from_iter(class.bases.iter().copied().take_while(|it| *it < base));
        let is_hidden = self.ancestors(&source, &earlier).await?.iter().any(|it| it.1.constructs);
        if is_hidden {
            // That constructor may pass its arguments on to this one.
            standing = Standing::Shared;
        }
        self.add_calls(&source, &class.to_base, standing);
        if class.constructs {
            // What makes an object of its own class now makes those that take other arguments.
            let is_dynamic = |site: &Site| matches!(site, Site::Call(call) if call.is_dynamic);
            let dynamic = self.uses.values_mut().filter(|it| is_dynamic(&it.0));
            dynamic.for_each(|it| it.1 = Standing::Shared);
            return Ok(());
        }
        self.add_calls(&source, &class.to_self, standing);
        self.follow(place, Sought::Class, standing).await
    }

    async fn class_at(&mut self, (path, at): &Place) -> Option<Found> {
        let source = self.source(path).await?;
        let class = source.class(*at)?;
        Some((source, class))
    }

    /// The classes that some bases stand for, and all that those inherit from.
    async fn ancestors(&mut self, source: &Source, bases: &[usize]) -> Result<Vec<Found>, Error> {
        let mut waiting = Vec::from_iter(bases.iter().map(|&at| (source.path.clone(), at)));
        let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
        while let Some(base) = waiting.pop() {
            for place in self.definitions(&base).await? {
                if seen.insert(place.clone())
                    && let Some((source, class)) = self.class_at(&place).await
                {
                    waiting.extend(class.bases.iter().map(|&at| (place.0.clone(), at)));
                    found.push((source, class));
                }
            }
        }
        Ok(found)
    }

    fn add_calls(&mut self, source: &Arc<Source>, calls: &[Call], standing: Standing) {
        let is_own = self.inventory.owns(&source.path);
        for call in calls.iter().filter(|_| is_own) {
            self.add(source, call.name, Site::Call(call.clone().into()), standing);
        }
    }
}
