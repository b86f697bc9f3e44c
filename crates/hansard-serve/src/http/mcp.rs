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

use super::endpoint::body_text;
use super::guard::{Caller, Needs};
use super::{Failure, Server};
use crate::mcp::{self, tools};

/// The server of `hansard mcp`, with only the tools that a token allows.
#[derive(Clone)]
struct Guarded {
    inner: mcp::Server,
    caller: Caller,
}

impl Guarded {
    fn check(&self, tool: &str) -> Result<(), Failure> {
        tools::named(tool)
            .map_or(Ok(()), |tool| self.caller.check(Needs { writes: tool.writes, whole_store: tool.whole_store }))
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
    let body = body_text(Request::from_parts(parts.clone(), body)).await?;
    let guarded = Guarded { inner: mcp::Server { home: server.home_of(&caller) }, caller };
    // The guard has checked the Host, against the names that the user gave.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let service =
        StreamableHttpService::new(move || Ok(guarded.clone()), Arc::new(NeverSessionManager::default()), config);
    let _turn = server.turns.acquire().await;
    Ok(service.handle(Request::from_parts(parts, Body::from(body))).await.into_response())
}
