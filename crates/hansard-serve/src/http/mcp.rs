//! MCP over streamable HTTP. It keeps no sessions: each request stands alone, with its own token.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use rmcp::model::{CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::body::body_text;
use super::caller::Caller;
use super::failure::Failure;
use super::server::Server;
use crate::mcp::{ToolServer, tools};

/// The server of `hansard mcp`, with only the tools that a token allows.
#[derive(Clone)]
struct Guarded {
    inner: ToolServer,
    caller: Caller,
}

impl Guarded {
    fn check(&self, name: &str) -> Result<(), Failure> {
        match tools::named(name) {
            Some(tool) => self.caller.check(tool.needs),
            // The inner server says that there is no such tool.
            None => Ok(()),
        }
    }
}

impl ServerHandler for Guarded {
    fn get_info(&self) -> ServerConfig {
        self.inner.get_info()
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut list = self.inner.list_tools(request, context).await?;
        list.tools.retain(|tool| self.check(&tool.name).is_ok());
        Ok(list)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.check(&request.name).map_err(|failure| ErrorData::invalid_params(failure.error, None))?;
        self.inner.call_tool(request, context).await
    }
}

pub async fn serve(
    State(server): State<Arc<Server>>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Result<Response, Failure> {
    let (parts, body) = request.into_parts();
    let mended_body = body_text(Request::from_parts(parts.clone(), body)).await?;
    let request = Request::from_parts(parts, Body::from(mended_body));

    let inner = ToolServer { backend: Arc::clone(&server.backend), reach: caller.reach.clone() };
    let guarded = Guarded { inner, caller };
    // The guard has checked the Host, against the names that the user gave.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(guarded.clone()), sessions, config);
    let _turn = server.turns.acquire().await;
    Ok(service.handle(request).await.into_response())
}
