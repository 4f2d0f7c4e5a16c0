//! The socket on which a server listens.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};

use socket2::{Domain, Socket, Type};

const BACKLOG: i32 = 1024;

/// `[::]` is every address of both families, or those of IPv4 on a host without IPv6, so that one
/// manifest serves every cluster.
pub(crate) fn bind(address: &str) -> io::Result<TcpListener> {
    match address.parse::<SocketAddr>() {
        Ok(every) if every.ip() == Ipv6Addr::UNSPECIFIED => {
            let (socket, address) = for_every_address(every.port(), dual_stack_socket())?;
            #[cfg(unix)]
            socket.set_reuse_address(true)?;
            socket.bind(&address.into())?;
            socket.listen(BACKLOG)?;
            Ok(socket.into())
        }
        _ => TcpListener::bind(address),
    }
}

/// Whether an IPv6 socket takes IPv4 too is otherwise a setting of the host.
fn dual_stack_socket() -> io::Result<Socket> {
    let socket = Socket::new(Domain::IPV6, Type::STREAM, None)?;
    socket.set_only_v6(false)?;
    Ok(socket)
}

fn for_every_address(
    port: u16,
    dual_stack: io::Result<Socket>,
) -> io::Result<(Socket, SocketAddr)> {
    Ok(match dual_stack {
        Ok(socket) => (socket, (Ipv6Addr::UNSPECIFIED, port).into()),
        Err(_) => {
            (Socket::new(Domain::IPV4, Type::STREAM, None)?, (Ipv4Addr::UNSPECIFIED, port).into())
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_is_both_families_where_the_host_has_ipv6() {
        let has_ipv6 = Socket::new(Domain::IPV6, Type::STREAM, None).is_ok();
        let (socket, address) = for_every_address(8443, dual_stack_socket()).unwrap();
        assert_eq!(address.to_string(), if has_ipv6 { "[::]:8443" } else { "0.0.0.0:8443" });
        assert_eq!(socket.only_v6().ok(), has_ipv6.then_some(false));
    }

    #[test]
    fn every_address_is_ipv4_on_a_host_without_ipv6() {
        let (_, address) = for_every_address(8443, Err(io::ErrorKind::Unsupported.into())).unwrap();
        assert_eq!(address.to_string(), "0.0.0.0:8443");
    }
}
