use std::net::{SocketAddr, TcpListener};

use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use crate::{Error, guard};

/// A socket on loopback.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    /// Port 0 takes any free one.
    pub fn bind(host: &str, port: u16) -> Result<Self, Error> {
        let address = SocketAddr::new(guard::loopback(host).ok_or_else(|| Error::NotLoopback(host.to_owned()))?, port);
        let bind = || {
            let socket = TcpListener::bind(address)?;
            socket.set_nonblocking(true)?;
            Ok(Self { address: socket.local_addr()?, socket })
        };
        bind().map_err(|source| Error::Listen { address, source })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Serves until the process ends. It adds `GET /health`, and checks `Host` and `Origin` on every route.
    pub fn serve(self, router: Router) -> Result<(), Error> {
        self.serve_with(router, Router::new())
    }

    /// The routes in `signed` check their callers themselves, and answer under the name of a proxy too.
    pub fn serve_with(self, router: Router, signed: Router) -> Result<(), Error> {
        let health = || async { Json(json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") })) };
        let router = signed.merge(guard::for_this_machine(router.route("/health", get(health))));
        let serving = async { axum::serve(tokio::net::TcpListener::from_std(self.socket)?, router).await };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime
            .and_then(|runtime| runtime.block_on(serving))
            .map_err(|source| Error::Listen { address: self.address, source })
    }
}
