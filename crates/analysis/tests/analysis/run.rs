//! A make-believe program and driver, whose records go to an analysis.

use std::collections::HashMap;
use std::sync::Arc;

use record::time::{HostTime, Span};
use record::*;
use tracy_opencl_analysis::summary::{DeviceEntry, HostEntry, Mistake, Trouble};
use tracy_opencl_analysis::{Analysis, Excerpt, Scope, Summary};

pub const US: u64 = 1_000;
pub const MS: u64 = 1_000_000;
pub const MB: u64 = 1 << 20;
/// What an enqueue call takes. Its command can start when it returns.
pub const ENQUEUE: u64 = US;
/// How long a wait lasts beyond its last command.
pub const ROUND_TRIP: u64 = 10 * US;

/// The handle of every kernel.
const KERNEL: u64 = 7 << 40;

/// The fields say how the next calls are made.
pub struct Run {
    pub now: u64,
    pub stream: usize,
    /// Each queue is in order. Those from 100 on are of a second device.
    pub queue: u32,
    pub work: WorkSize,
    pub program: u64,
    pub setup: Option<Setup>,
    pub bus_bytes_per_ns: u32,
    /// How many work-items a GPU runs in step.
    pub width: u32,
    /// The events that the next command waits for.
    waits: Vec<u64>,
    /// Above zero, each command makes an event, and this is the last.
    pub event: u64,
    pub is_blocking: bool,
    /// The address of the host's side of a transfer.
    pub host: u64,
    /// What kernels do through each of their parameters.
    pub access: Vec<Access>,
    /// What the device needs before each command.
    pub latency: u64,
    /// Records of calls before this are passed over.
    pub counts_from: u64,
    pub analysis: Analysis,
    pub excerpts: Vec<Excerpt>,
    sample: u32,
    random: u64,
    /// By name: how many have come, and which of the present stride is timed.
    strides: HashMap<String, (u64, u64)>,
    functions: HashMap<String, Arc<Function>>,
    free_at: HashMap<u32, u64>,
    pending: Vec<Pending>,
    stack: u32,
    zones: Option<Arc<Nesting>>,
    last_id: u32,
}

struct Pending {
    id: u64,
    name: CommandName,
    queue: Queue,
    selection: Selection,
    weight: u32,
    enqueued: u64,
    ran: (u64, u64),
    bytes: u64,
    work: WorkSize,
    stack: u32,
    zones: Option<Arc<Nesting>>,
}

pub fn at(ns: u64) -> HostTime {
    HostTime(ns as i64)
}

impl Run {
    pub fn new() -> Self {
        Self::sampled(1, 0)
    }

    pub fn sampled(sample: u32, seed: u64) -> Self {
        Self::with(
            Header {
                sample,
                has_arguments: sample == 1,
                ..Header::default()
            },
            seed,
        )
    }

    /// As in a recording of version 1, which has no wait lists, and tells each argument only once.
    pub fn of_version_1() -> Self {
        Self::with(
            Header {
                sample: 1,
                ..Header::default()
            },
            0,
        )
    }

    fn with(header: Header, seed: u64) -> Self {
        Self {
            width: 0,
            waits: Vec::new(),
            event: 0,
            is_blocking: false,
            host: 4096,
            access: Vec::new(),
            now: 0,
            stream: 0,
            queue: 1,
            work: WorkSize {
                global: [4096, 0, 0],
                local: [64, 0, 0],
            },
            program: 1,
            setup: None,
            bus_bytes_per_ns: 0,
            latency: 0,
            counts_from: 0,
            analysis: Analysis::new(&header, Scope::default()),
            excerpts: Vec::new(),
            sample: header.sample,
            random: seed,
            strides: HashMap::new(),
            functions: HashMap::new(),
            free_at: HashMap::new(),
            pending: Vec::new(),
            stack: 0,
            zones: None,
            last_id: 0,
        }
        .with_kernel()
    }

    /// SplitMix64.
    pub fn random(&mut self, below: u64) -> u64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) % below
    }

    pub fn emit(&mut self, record: Record<'_>) {
        match record
            .called()
            .is_some_and(|called| called < at(self.counts_from))
        {
            true => self.analysis.pass_over(self.stream, &record),
            false => self.analysis.consume(self.stream, &record),
        }
        for excerpt in &mut self.excerpts {
            excerpt.consume(self.stream, &record);
        }
    }

    pub fn repeat(&mut self, times: u64, mut body: impl FnMut(&mut Self, u64)) -> &mut Self {
        (0..times).for_each(|index| body(self, index));
        self
    }

    /// The program's own code.
    pub fn compute(&mut self, ns: u64) -> &mut Self {
        self.now += ns;
        self
    }

    pub fn on_queue(&mut self, queue: u32) -> &mut Self {
        self.queue = queue;
        self
    }

    /// The next calls come from this line of `main.c`.
    pub fn line(&mut self, line: u32) -> &mut Self {
        self.called_from(line, vec![frame("main", line)])
    }

    pub fn called_from(&mut self, id: u32, frames: Vec<Frame>) -> &mut Self {
        self.stack = id;
        self.emit(Record::Stack(&Stack {
            id,
            frames,
            site: 0,
            code: "go();".into(),
            has_names: true,
        }));
        self
    }

    pub fn zone(&mut self, name: &str, body: impl FnOnce(&mut Self)) -> &mut Self {
        let (began, outer) = (at(self.now), self.zones.clone());
        let nesting = Arc::new(Nesting {
            id: self.new_id(),
            name: name.into(),
            outer: outer.clone(),
        });
        self.zones = Some(nesting.clone());
        body(self);
        self.zones = outer;
        self.emit(Record::Zone(&Zone {
            id: nesting.id.into(),
            nesting: &nesting,
            began,
            ended: at(self.now),
            shared_ns: 0,
            is_interleaved: false,
        }));
        self
    }

    pub fn call(&mut self, name: &str, ns: u64) -> &mut Self {
        self.call_with(name, ns, &[], None, |_| ())
    }

    pub fn call_with(
        &mut self,
        name: &str,
        ns: u64,
        arguments: &[(&'static str, u64)],
        command: Option<Command<'_>>,
        change: impl FnOnce(&mut Call<'_>),
    ) -> &mut Self {
        let (function, zones) = (self.function(name, arguments), self.zones.clone());
        let arguments = Vec::from_iter(arguments.iter().map(|&(_, value)| value));
        let mut call = Call {
            arguments: &arguments,
            command,
            zones: zones.as_deref(),
            stack: self.stack,
            ..plain_call(&function, at(self.now), ns)
        };
        change(&mut call);
        self.emit(Record::Call(&call));
        self.compute(ns)
    }

    pub fn build(&mut self, source: u64, ns: u64) -> &mut Self {
        self.call_with("clBuildProgram", ns, &[], None, |call| {
            call.detail = Detail::Builds(source)
        })
    }

    /// Of a new program, whose id is `program`.
    pub fn build_text(&mut self, program: u64, source: &str, options: &'static str) -> &mut Self {
        self.emit(Record::ProgramText(&ProgramText {
            id: program,
            hash: program,
            source,
        }));
        self.call_with("clBuildProgram", 10 * MS, &[], None, |call| {
            (call.detail, call.text) = (Detail::Builds(program), options)
        })
    }

    /// Returns the handle.
    pub fn make(
        &mut self,
        function: &str,
        kind: ObjectKind,
        arguments: &[(&'static str, u64)],
    ) -> u64 {
        let handle = u64::from(self.new_id()) << 20;
        self.emit(Record::Made(Object {
            kind,
            handle,
            bytes: 0,
        }));
        self.call_with(function, 10 * US, arguments, None, |call| {
            (call.made, call.text) = (Some(handle), "step")
        });
        handle
    }

    pub fn view(&mut self, buffer: Object, start: u64, bytes: u64) -> Object {
        let view = Object {
            handle: u64::from(self.new_id()) << 20,
            bytes: 0,
            ..buffer
        };
        self.emit(Record::Region(Region { start, bytes }));
        self.emit(Record::Made(view));
        self.call_with("clCreateSubBuffer", 0, &[], None, |call| {
            call.detail = Detail::Views(buffer.handle)
        });
        Object { bytes, ..view }
    }

    pub fn after(&mut self, event: u64) -> &mut Self {
        self.waits.push(event);
        self
    }

    /// A marker or a barrier.
    pub fn command(&mut self, function: &str) -> &mut Self {
        let name = CommandName {
            text: function.into(),
            ..CommandName::default()
        };
        self.enqueue(function, name, (0, 0), &[], Detail::None)
    }

    pub fn wait_for(&mut self, event: u64) -> &mut Self {
        self.emit(Record::Waits(&[event]));
        self.wait("clWaitForEvents", 0)
    }

    /// The thread tells how long it has run, and how often it has slept.
    pub fn usage(&mut self, running_ns: u64, sleeps: u64) -> &mut Self {
        self.emit(Record::Usage(Usage {
            at: at(self.now),
            running_ns,
            sleeps,
        }));
        self
    }

    /// It lies before every scope, and so adds to no count.
    fn with_kernel(mut self) -> Self {
        let function = &Function::new(999, "clCreateKernelsInProgram", Vec::new());
        let kernel = Object {
            kind: ObjectKind::Kernel,
            handle: KERNEL,
            bytes: 0,
        };
        let call = plain_call(function, at(0), 0);
        self.analysis.pass_over(0, &Record::Made(kernel));
        self.analysis.pass_over(0, &Record::Call(&call));
        self
    }

    /// Returns the handle. It takes 100 µs.
    pub fn buffer(&mut self, bytes: u64) -> Object {
        let handle = u64::from(self.new_id()) << 20;
        let buffer = Object {
            kind: ObjectKind::Memory,
            handle,
            bytes,
        };
        self.emit(Record::Made(buffer));
        let arguments = [("flags", 0), ("size", bytes), ("host_ptr", 0)];
        self.call_with("clCreateBuffer", 100 * US, &arguments, None, |call| {
            call.made = Some(handle)
        });
        buffer
    }

    /// Makes it the first argument, which kernels write, or else only read.
    pub fn bind(&mut self, buffer: Object, is_written: bool) -> &mut Self {
        self.access = vec![if is_written {
            Access::Writes
        } else {
            Access::Reads
        }];
        let arguments = [("kernel", KERNEL), ("index", 0)];
        self.call_with("clSetKernelArg", 0, &arguments, None, |call| {
            call.detail = Detail::Binds(buffer.handle)
        })
    }

    pub fn release(&mut self, buffer: Object) -> &mut Self {
        self.emit(Record::Released(buffer));
        self.call("clReleaseMemObject", 10 * US)
    }

    pub fn launch(&mut self, kernel: &str, ns: u64) -> &mut Self {
        let name = self.kernel(kernel);
        self.enqueue(
            "clEnqueueNDRangeKernel",
            name,
            (ns, 0),
            &[("kernel", KERNEL)],
            Detail::None,
        )
    }

    /// Of the whole buffer, at 10 bytes a nanosecond.
    pub fn upload(&mut self, buffer: Object, contents: u64) -> &mut Self {
        self.transfer("clEnqueueWriteBuffer", buffer, Detail::Uploads(contents))
    }

    pub fn download(&mut self, buffer: Object) -> &mut Self {
        self.transfer("clEnqueueReadBuffer", buffer, Detail::None)
    }

    pub fn describe(&mut self, kernel: &str, source: &str) -> &mut Self {
        let (name, queue) = (self.kernel(kernel), self.about_queue());
        let resources = Resources::default();
        self.emit(Record::Kernel(&Kernel {
            name: &name,
            queue: &queue,
            source,
            source_line: 1,
            width: self.width,
            resources,
        }));
        self
    }

    /// The queue starts nothing for so long.
    pub fn hold_queue(&mut self, ns: u64) -> &mut Self {
        self.free_at
            .insert(self.queue, self.done_at().max(self.now) + ns);
        self
    }

    /// When the queue will have run all its commands.
    pub fn done_at(&self) -> u64 {
        self.free_at.get(&self.queue).copied().unwrap_or(0)
    }

    pub fn finish(&mut self) -> &mut Self {
        self.wait("clFinish", 0)
    }

    /// For the queue's last command. The thread wakes up `late`.
    pub fn wait(&mut self, function: &str, late: u64) -> &mut Self {
        let ns = self.done_at().saturating_sub(self.now) + ROUND_TRIP + late;
        self.call_with(function, ns, &[("queue", self.queue.into())], None, |_| ())
            .collect()
    }

    /// Hands over the times of the commands that have ended.
    pub fn collect(&mut self) -> &mut Self {
        let now = self.now;
        for command in Vec::from_iter(self.pending.extract_if(.., |its| its.ran.1 <= now)) {
            let (start, end) = command.ran;
            let timing = Timing {
                duration_ns: end - start,
                waited_ns: Some(start - command.enqueued - ENQUEUE),
                overlap_ns: 0,
                span: Span {
                    start: at(start),
                    end: at(end),
                    offset: 0,
                    end_offset: 0,
                },
                rate_error: 0.0,
            };
            self.deliver(&command, Ok(timing));
        }
        self
    }

    pub fn fail_last_command(&mut self) -> &mut Self {
        let command = self.pending.pop().unwrap();
        self.deliver(&command, Err(Fault::Failed(-5)));
        self
    }

    pub fn begin_profile(&mut self) -> &mut Self {
        self.excerpts.push(self.analysis.excerpt(at(self.now)));
        self
    }

    pub fn end_profile(&mut self) -> &mut Self {
        self.excerpts.last_mut().unwrap().end(at(self.now));
        self
    }

    pub fn take_profile(&mut self) -> Summary {
        checked(self.excerpts.pop().unwrap().summary(&self.analysis, at(0)))
    }

    pub fn exit(&mut self) -> Summary {
        self.collect().end(true)
    }

    pub fn kill(&mut self) -> Summary {
        self.end(false)
    }

    fn end(&mut self, is_whole: bool) -> Summary {
        let analysis = std::mem::replace(&mut self.analysis, Self::new().analysis);
        checked(analysis.summary(at(self.now), is_whole, self.now - self.counts_from))
    }

    fn new_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    fn function(&mut self, name: &str, arguments: &[(&'static str, u64)]) -> Arc<Function> {
        if !self.functions.contains_key(name) {
            let parameters =
                (arguments.iter()).map(|its| Parameter(its.0.into(), ArgumentKind::Pointer));
            let function = Function::new(self.functions.len() as u32, name, parameters.collect());
            self.functions.insert(name.into(), function.into());
        }
        self.functions[name].clone()
    }

    /// Each has an id of its own, as a kernel has that is made anew.
    fn kernel(&mut self, text: &str) -> CommandName {
        CommandName {
            id: self.new_id(),
            text: text.into(),
            kind: CommandKind::Kernel,
            demangled: None,
            program: Some(Arc::new(Program {
                id: self.program,
                access: self.access.clone(),
                ..Program::default()
            })),
        }
    }

    fn about_queue(&self) -> Queue {
        let device = Device {
            id: self.queue / 100,
            label: ["GPU", "CPU"][self.queue as usize / 100].into(),
            sub_device: None,
            compute_units: 16,
            bus_bytes_per_ns: self.bus_bytes_per_ns,
        };
        Queue {
            number: self.queue,
            name: String::new(),
            device,
        }
    }

    pub fn transfer(&mut self, function: &str, buffer: Object, detail: Detail) -> &mut Self {
        let name = CommandName {
            text: function.into(),
            kind: CommandKind::Transfer,
            ..CommandName::default()
        };
        let arguments = [
            ("buffer", buffer.handle),
            ("offset", 0),
            ("host_ptr", self.host),
        ];
        self.enqueue(
            function,
            name,
            (buffer.bytes / 10, buffer.bytes),
            &arguments,
            detail,
        )
    }

    /// The first of each name, and then one at random from each stride.
    fn select(&mut self, name: &str) -> (Selection, u32) {
        let stride = u64::from(self.sample);
        if stride == 1 {
            return (Selection::Timed, 1);
        }
        let next = self.random(stride);
        let Some((count, chosen)) = self.strides.get_mut(name) else {
            self.strides.insert(name.into(), (0, 0));
            return (Selection::First, 1);
        };
        if *count % stride == 0 {
            *chosen = next;
        }
        *count += 1;
        match (*count - 1) % stride == *chosen {
            true => (Selection::Timed, self.sample),
            false => (Selection::LeftOut, 0),
        }
    }

    fn enqueue(
        &mut self,
        function: &str,
        name: CommandName,
        (ns, bytes): (u64, u64),
        arguments: &[(&'static str, u64)],
        detail: Detail,
    ) -> &mut Self {
        let (queue, (selection, weight)) = (self.about_queue(), self.select(&name.text));
        let (id, enqueued) = (self.new_id().into(), self.now);
        let start = self.done_at().max(enqueued + ENQUEUE) + self.latency;
        self.free_at.insert(self.queue, start + ns);
        let is_kernel = name.kind == CommandKind::Kernel;
        let work = if is_kernel {
            self.work
        } else {
            WorkSize::default()
        };
        let command = Command {
            id,
            name: &name,
            queue: &queue,
            selection,
            magnitude: Magnitude::default(),
            is_blocking: self.is_blocking && !is_kernel,
            setup: self.setup,
            bytes,
            work,
        };
        let is_left_out = selection == Selection::LeftOut;
        if is_left_out && is_kernel && self.zones.is_none() && self.random(32) > 0 {
            let (function, command) = (&*self.function(function, &[]), Some(command));
            self.emit(Record::Counted(&Counted {
                example: 0,
                function,
                duration_ns: ENQUEUE,
                command,
            }));
            return self.compute(ENQUEUE);
        }
        let arguments = [&[("queue", self.queue.into())], arguments].concat();
        let waits = std::mem::take(&mut self.waits);
        self.repeat((!waits.is_empty()).into(), |run, _| {
            run.emit(Record::Waits(&waits))
        });
        if self.event != 0 {
            self.event += 1;
            self.emit(Record::Made(Object {
                kind: ObjectKind::Event,
                handle: self.event,
                bytes: 0,
            }));
        }
        self.call_with(function, ENQUEUE, &arguments, Some(command), |call| {
            call.detail = detail
        });
        let (ran, stack, zones) = ((start, start + ns), self.stack, self.zones.clone());
        let pending = Pending {
            id,
            name,
            queue,
            selection,
            weight,
            enqueued,
            ran,
            bytes,
            work,
            stack,
            zones,
        };
        self.pending.extend((!is_left_out).then_some(pending));
        self
    }

    fn deliver(&mut self, command: &Pending, timing: Result<Timing, Fault>) {
        self.emit(Record::Timed(&Timed {
            id: command.id,
            name: &command.name,
            queue: &command.queue,
            selection: command.selection,
            magnitude: Magnitude::default(),
            weight: command.weight,
            enqueued: at(command.enqueued),
            timing,
            bytes: command.bytes,
            work: command.work,
            stack: command.stack,
            zones: command.zones.as_deref(),
        }));
    }
}

fn plain_call(function: &Function, began: HostTime, ns: u64) -> Call<'_> {
    Call {
        function,
        depth: 0,
        began,
        returned: began + ns as i64,
        status: 0,
        made: None,
        arguments: &[],
        text: "",
        note: "",
        command: None,
        bytes: 0,
        is_building: false,
        poll: None,
        zones: None,
        stack: 0,
        detail: Detail::None,
    }
}

/// What holds for every summary.
fn checked(summary: Summary) -> Summary {
    for device in &summary.breakdown {
        assert_eq!(device.parts().iter().sum::<u64>(), summary.overview.wall_ns);
    }
    summary
}

pub fn frame(function: &str, line: u32) -> Frame {
    Frame {
        function: function.into(),
        file: "main.c".into(),
        line,
    }
}

pub fn command<'a>(summary: &'a Summary, name: &str) -> &'a DeviceEntry {
    summary.device.iter().find(|its| its.name == name).unwrap()
}

pub fn calls<'a>(summary: &'a Summary, name: &str) -> &'a HostEntry {
    summary.host.iter().find(|its| its.name == name).unwrap()
}

pub fn causes(summary: &Summary) -> Vec<Mistake> {
    summary.findings.iter().map(|its| its.cause).collect()
}

pub fn troubles(summary: &Summary) -> Vec<Trouble> {
    summary.problems.iter().map(|its| its.cause).collect()
}

pub fn stored(summary: &Summary) -> Summary {
    Summary::from_json(std::str::from_utf8(&summary.to_json()).unwrap()).unwrap()
}

#[track_caller]
pub fn assert_says(summary: &Summary, words: &str) {
    let caveats = summary.caveats().join("\n");
    assert!(caveats.contains(words), "{caveats}");
}
