#![allow(dead_code, unused_imports)]
mod model;mod source;mod container;mod standard;
mod audit;
