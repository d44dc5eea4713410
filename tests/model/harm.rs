//! What happens to the collection between commands.

use std::fs;

use bstr::ByteSlice;

use crate::world::{Kind, List, Thing, World, is_under};

impl World {
    pub fn pick(&mut self, is_fit: impl Fn(&Thing) -> bool) -> Option<usize> {
        let fit: Vec<usize> = (0..self.things.len()).filter(|&index| is_fit(&self.things[index])).collect();
        self.random.choice(fit)
    }

    pub fn harm(&mut self) {
        if let Some(index) = self.pick(|thing| thing.path.is_some()) {
            self.harm_to(index);
        }
    }

    fn harm_to(&mut self, index: usize) {
        let path = self.things[index].path.clone().unwrap();
        match self.random.usize(..12) {
            0..3 => self.corrupt(index),
            3..5 => {
                self.log.push(format!("delete {path}"));
                self.remove(index);
            }
            5..8 => self.move_away(index, &path),
            8 => self.copy(index, &path),
            9 => self.swap(index),
            10 => {
                let list = if self.random.bool() { List::Edited } else { List::Deleted };
                self.log.push(format!("the list is {list:?}"));
                self.write_list(list);
            }
            _ => {
                if let Some(zip) = self.things[index].zip.take() {
                    self.log.push(format!("delete {}", zip.display()));
                    let _ = fs::remove_file(zip.with_added_extension("receipt.json"));
                    let _ = fs::remove_file(zip);
                }
            }
        }
    }

    pub fn corrupt(&mut self, index: usize) {
        let thing = &mut self.things[index];
        self.log.push(format!("corrupt {}", thing.path.as_ref().unwrap()));
        thing.bytes = thing.bytes.replace("good", format!("{:04}", self.clock));
        self.write(index);
    }

    /// A path that nothing has ever had: with a new name, in a new folder, or both.
    fn new_path(&mut self, path: &str) -> String {
        self.clock += 1;
        let name = path.rsplit('/').next().unwrap();
        // A link is followed only once something is known behind it, which a new mount point's first audit learns.
        let is_searched = !self.is_linked || !self.log.last().is_some_and(|step| step.starts_with("remount"));
        let new_folder = format!("u{}/", self.clock);
        let folder =
            self.random.choice(["", "t/", if is_searched { "s/" } else { "" }, &new_folder]).unwrap();
        let new = match folder == new_folder && self.random.bool() {
            true => format!("{folder}{name}"),
            false => format!("{folder}{}-{name}", self.clock),
        };
        fs::create_dir_all(self.on_disk(&new).parent().unwrap()).unwrap();
        new
    }

    fn move_away(&mut self, index: usize, path: &str) {
        let new = self.new_path(path);
        self.log.push(format!("move {path} {new}"));
        fs::rename(self.on_disk(path), self.on_disk(&new)).unwrap();
        self.things[index].is_vouched_for = false;
        self.things[index].has_been_at.insert(new.clone());
        (self.things[index].path, self.has_unsettled_moves) = (Some(new), true);
    }

    fn copy(&mut self, index: usize, path: &str) {
        if self.things[index].is_sound() {
            let home = self.new_path(path);
            self.log.push(format!("copy {path} {home}"));
            let fresh = Thing {
                is_listed: false,
                known_at: [].into(),
                has_been_at: [home.clone()].into(),
                has_failed: false,
                zip: None,
                ..self.things[index].clone()
            };
            self.things.push(Thing { path: Some(home.clone()), home, ..fresh });
            self.has_unsettled_moves = true;
            self.write(self.things.len() - 1);
        }
    }

    fn swap(&mut self, one: usize) {
        let is_tar = |thing: &Thing| thing.kind.is_tar() && thing.path.is_some();
        if let Some(other) = self.pick(is_tar).filter(|_| is_tar(&self.things[one])) {
            self.log.push(format!("swap {:?} {:?}", self.things[one].path, self.things[other].path));
            let bytes = self.things[one].bytes.clone();
            self.things[one].bytes = std::mem::replace(&mut self.things[other].bytes, bytes);
            self.write(one);
            self.write(other);
        }
    }

    /// Turns a folder into a link, or mounts the collection somewhere else.
    pub fn rearrange(&mut self) {
        let is_settled = |thing: &Thing| thing.is_sound() && thing.known_at.iter().eq(&thing.path);
        let in_s = || {
            self.things.iter().filter(|thing| {
                is_under(&thing.home, "s")
                    || thing.path.iter().chain(&thing.known_at).any(|path| is_under(path, "s"))
            })
        };
        let may_link = !self.is_linked
            && in_s().count() > 0
            && in_s().all(|thing| is_settled(thing) && thing.is_at_home());
        if may_link && self.random.bool() {
            self.log.push("link s".into());
            fs::rename(self.on_disk("s"), self.scratch.path("big")).unwrap();
            std::os::unix::fs::symlink("../big", self.on_disk("s")).unwrap();
            self.is_linked = true;
            return;
        }
        if self.is_linked && !in_s().all(is_settled) {
            return;
        }
        // One sound package is what shows that the new folder is the old one.
        let Some(unharmed) = self.pick(|thing| {
            is_settled(thing) && thing.kind == Kind::Bag && !is_under(thing.path.as_ref().unwrap(), "s")
        }) else {
            return;
        };
        self.clock += 1;
        let root = format!("mount{}", self.clock);
        self.log.push(format!("remount as {root}"));
        fs::rename(self.on_disk(""), self.scratch.path(&root)).unwrap();
        self.root = root;
        let unharmed = self.things[unharmed].clone();
        if let Some(index) =
            self.pick(|thing| thing.path.is_some() && thing.home != unharmed.home && thing.kind != Kind::Bag)
        {
            let before = self.things.iter().position(|thing| thing.home == unharmed.home).unwrap();
            self.harm_to(index);
            self.things[before].bytes = unharmed.bytes;
            self.write(before);
        }
        self.whole_audit();
    }

    pub fn restore_one(&mut self) {
        if let Some(index) = self.pick(|thing| !thing.is_sound() || !thing.is_at_home()) {
            self.log.push(format!("restore {}", self.things[index].home));
            self.restore(index);
        }
    }

    fn restore(&mut self, index: usize) {
        self.has_unsettled_moves |= self.things[index].path.is_some() && !self.things[index].is_at_home();
        self.remove(index);
        let thing = &mut self.things[index];
        (thing.path, thing.bytes) = (Some(thing.home.clone()), thing.good.clone());
        self.write(index);
    }

    pub fn restore_all(&mut self) {
        self.log.push("restore everything".into());
        for index in 0..self.things.len() {
            if !self.things[index].is_sound() || !self.things[index].is_at_home() {
                self.restore(index);
            }
        }
        self.write_list(List::Sound);
    }
}
