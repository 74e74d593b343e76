//! A program that knows tracy-opencl only through a library.

mod device;

fn main() {
    let m = device::Machine::open();
    let filters = filters::Filters::new(&m.context, &m.device).unwrap();
    filters.blur(|| m.work("blur"));
    m.finish();
    println!("{}", m.device.name().unwrap().trim());
}
