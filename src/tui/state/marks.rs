//! The user marks rows of the table to act on several packages at once. A row keeps its mark while a filter
//! hides it. Rows are named here by their indices.

#[derive(Default)]
pub struct Marks {
    is_marked: Vec<bool>,
    /// The number of marked rows, which is kept so that no frame has to count them.
    count: usize,
}

impl Marks {
    pub(super) fn add_unmarked_row(&mut self) {
        self.is_marked.push(false);
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn contains(&self, index: usize) -> bool {
        self.is_marked[index]
    }

    pub fn mark(&mut self, index: usize) {
        if !self.is_marked[index] {
            self.is_marked[index] = true;
            self.count += 1;
        }
    }

    pub fn unmark(&mut self, index: usize) {
        if self.is_marked[index] {
            self.is_marked[index] = false;
            self.count -= 1;
        }
    }

    pub fn toggle(&mut self, index: usize) {
        if self.contains(index) {
            self.unmark(index);
        } else {
            self.mark(index);
        }
    }

    /// Marks all of these rows, or unmarks them if they all are marked already.
    pub fn toggle_all(&mut self, indices: &[u32]) {
        let all_are_marked = indices.iter().all(|&index| self.contains(index as usize));
        for &index in indices {
            if all_are_marked {
                self.unmark(index as usize);
            } else {
                self.mark(index as usize);
            }
        }
    }

    pub fn clear(&mut self) {
        self.is_marked.fill(false);
        self.count = 0;
    }
}
