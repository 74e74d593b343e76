mod device;

fn wait(machine: &device::Machine) {
    machine.queue.finish().unwrap();
}

fn main() {
    let machine = device::Machine::open();
    machine.work("copy");
    wait(&machine);
}
