//! Sessions and notes as a folder of Markdown for Obsidian. The only markup in it is ours.

mod export;
mod markup;
mod names;
mod vault;
