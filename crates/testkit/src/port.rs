//! Loopback ports that no parallel test will take.

use std::{
    net::{Ipv4Addr, TcpListener},
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixDatagram},
    },
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use anyhow::{Context, Result};

/// The blocks lie below the ephemeral range, where outgoing connections could take them.
const FIRST: u16 = 10_240;
const BLOCKS: u32 = 680;

/// A free loopback port and those that follow it, reserved among all users of the kit until dropped.
#[derive(Debug)]
pub struct Port {
    number: u16,
    /// An abstract socket's name is exclusive across processes, and goes with its owner.
    _reservation: UnixDatagram,
}

impl Port {
    /// How many ports are reserved, for programs whose children count up from the first.
    pub const BLOCK: u16 = 32;

    pub fn reserve() -> Result<Self> {
        static ATTEMPTS: AtomicU32 = AtomicU32::new(0);
        let attempt = |_| {
            let block = std::process::id()
                .wrapping_mul(31)
                .wrapping_add(ATTEMPTS.fetch_add(1, Relaxed))
                % BLOCKS;
            Self::claim(FIRST + block as u16 * Self::BLOCK)
        };
        (0..BLOCKS)
            .find_map(attempt)
            .context("no loopback port is free")
    }

    fn claim(number: u16) -> Option<Self> {
        let name = SocketAddr::from_abstract_name(format!("tracy-opencl-testkit-{number}")).ok()?;
        let _reservation = UnixDatagram::bind_addr(&name).ok()?;
        // A child that another thread forks meanwhile would hold a probe open, and so block the port.
        let _no_spawns = crate::process::spawn_lock();
        let is_free = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
        (number..number + Self::BLOCK).all(is_free).then_some(Self {
            number,
            _reservation,
        })
    }

    pub fn number(&self) -> u16 {
        self.number
    }
}
