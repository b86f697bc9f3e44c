//! The formats of providers' credentials.
//!
//! After adding one, raise `redact::VERSION` in hansard-home, so that stored text is cleaned too.

use crate::format::alphabets::*;
use crate::format::{TokenFormat, exact, prefixed};
use crate::spelling::{has_lower_case, has_upper_case, is_hex, is_random};

pub static FORMATS: &[TokenFormat] = &[
    prefixed("ops_eyJ", BASE64, 100),                     // 1Password
    prefixed("A3-", CAPITALS_AND_DASHES, 36),             // 1Password account
    prefixed("p8e-", ALPHANUMERIC, 32),                   // Adobe
    prefixed("AGE-SECRET-KEY-", CAPITALS_AND_DASHES, 40), // age
    exact("pat", DOTTED, 79)
        .only_if(|body| body.split_once('.').is_some_and(|(id, key)| id.len() == 14 && is_hex(key))), // Airtable
    prefixed("LTAI", ALPHANUMERIC, 12),                   // Alibaba Cloud
    prefixed("sk-ant-", URL_SAFE, 20),                    // Anthropic
    prefixed("apify_api_", ALPHANUMERIC, 30),             // Apify
    prefixed("AKCp cmVmdGtu", ALPHANUMERIC, 50),          // Artifactory
    prefixed("ATATT3 ATCTT3", PADDED, 100),               // Atlassian
    prefixed(".acc_ .acc-", PUNCTUATED, 40).after(DOTTED, 12..=48), // Authress
    exact("AKIA ASIA ABIA ACCA", CAPITALS, 16),           // AWS
    prefixed("ABSK bedrock-api-key-", BASE64, 28),        // AWS Bedrock
    prefixed("ATBB BBDC-", PADDED, 28),                   // Bitbucket
    prefixed("xkeysib- xsmtpsib-", URL_SAFE, 64),         // Brevo
    prefixed("bkua_ bkct_", ALPHANUMERIC, 40),            // Buildkite
    prefixed("csk-", ALPHANUMERIC, 40),                   // Cerebras
    prefixed("CCIPAT_ CCIPRJ_", URL_SAFE, 40),            // CircleCI
    exact("4b1d", ALPHANUMERIC, 38).only_if(is_varied),   // ClickHouse
    prefixed("CLOJARS_", ALPHANUMERIC, 60),               // Clojars
    prefixed("v1.0-", HEX_AND_DASHES, 150),               // Cloudflare
    prefixed("CFPAT-", URL_SAFE, 40),                     // Contentful
    exact("cio", ALPHANUMERIC, 32),                       // crates.io
    prefixed("dapi", HEX_AND_DASHES, 32),                 // Databricks
    prefixed("dnkey-", PADDED, 70),                       // Defined Networking
    prefixed("dop_v1_ doo_v1_ dor_v1_", ALPHANUMERIC, 30), // DigitalOcean
    prefixed("MTA MTE MTI MTM MTQ MTU", DOTTED, 56).only_if(has_three_parts), // Discord
    prefixed("dckr_pat_ dckr_oat_", URL_SAFE, 24),        // Docker Hub
    prefixed("eyJhdXRocyI6 ewoJImF1dGhzIjog ewogICJhdXRocyI6", BASE64, 24), // Docker's settings in base64
    prefixed("dp.pt. dp.st. dp.ct. dp.sa. dp.scim. dp.audit.", DOTTED, 40), // Doppler
    prefixed("sl.", DOTTED, 130),                         // Dropbox
    prefixed("duffel_test_ duffel_live_", PADDED, 40),    // Duffel
    prefixed("dt0c01. dt0s01. dt0s02. dt0s16.", DOTTED, 80), // Dynatrace
    prefixed("EZAK EZTK", ALPHANUMERIC, 50),              // EasyPost
    prefixed("EAAM EAAC EAAB EAAG", ALPHANUMERIC, 90).only_if(is_varied), // Facebook
    prefixed("figd_", URL_SAFE, 36),                      // Figma
    prefixed("FLWSECK_TEST- FLWSECK- FLWPUBK_TEST-", URL_SAFE, 12), // Flutterwave
    prefixed("fo1_ fm1a_ fm1r_ fm2_", BASE64, 43),        // Fly.io
    prefixed("fio-u-", PADDED, 60),                       // Frame.io
    prefixed("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", WORD, 20), // GitHub
    prefixed(
        "glpat- glrt- gldt- glcbt- glffct- glft- glimt- glagent- gloas- glptt- glsoat- GR1348941 _gitlab_session=",
        DOTTED,
        20,
    ), // GitLab
    prefixed("AIza GOCSPX-", URL_SAFE, 24),               // Google
    prefixed("ya29. 1//0", DOTTED, 24),                   // Google OAuth
    prefixed("glc_ glsa_ eyJrIjoi", BASE64, 32),          // Grafana
    prefixed("gsk_", ALPHANUMERIC, 30),                   // Groq
    prefixed("pat. sat.", DOTTED, 68).only_if(has_three_parts), // Harness
    prefixed(".atlasv1.", PADDED, 60).after(ALPHANUMERIC, 14..=14), // HashiCorp Terraform
    prefixed("hvs. hvb. hvr.", URL_SAFE, 24),             // HashiCorp Vault
    prefixed("HRKU-", URL_SAFE, 36),                      // Heroku
    prefixed("pat-na1- pat-na2- pat-eu1-", HEX_AND_DASHES, 36), // HubSpot
    prefixed("hf_ api_org_", ALPHANUMERIC, 30),           // Hugging Face
    prefixed("ico-", ALPHANUMERIC, 32),                   // Infracost
    prefixed("s-s4t2ud- s-s4t2af-", ALPHANUMERIC, 64),    // Intra 42
    prefixed("eyJ", DOTTED, 20).only_if(is_signed_json),  // JSON web tokens
    prefixed("ZXlKaGJHY2lPaU ZXlKMGVYQWlPaU ZXlKcmFXUWlPaU", BASE64, 40), // JSON web tokens in base64
    prefixed("lsv2_pt_ lsv2_sk_", WORD, 32),              // LangSmith
    prefixed("lin_api_ lin_oauth_", ALPHANUMERIC, 30),    // Linear
    prefixed("-us1 -us2 -us3 -us4 -us5 -us6 -us7 -us8 -us9", DIGITS, 0).after(HEX, 32..=32), // Mailchimp
    exact("key-", HEX, 32),                               // Mailgun
    prefixed("sk.eyJ", DOTTED, 60),                       // Mapbox
    prefixed("_mmk", DIGITS, 0).after(WORD, 36..=36),     // MaxMind
    prefixed("JQQJ99 +ASt +ACR", BASE64, 6).after(BASE64, 42..=76), // Microsoft Azure
    prefixed("7Q~ 8Q~", TILDED, 31).after(TILDED, 3..=3), // Microsoft Entra
    prefixed("AQAAANCMnd8BFdERjHoAwE/Cl+sB", BASE64, 40), // Microsoft Windows, as NuGet stores keys
    exact("npg_", ALPHANUMERIC, 12).only_if(is_varied),   // Neon
    prefixed("nfp_ nfc_ nfo_ nfu_", ALPHANUMERIC, 36),    // Netlify
    prefixed("NRAK- NRII- NRJS- NRAA- NRIQ-", URL_SAFE, 19), // New Relic
    prefixed("ntn_", ALPHANUMERIC, 30),                   // Notion
    exact("secret_", ALPHANUMERIC, 43),                   // Notion, older
    prefixed("npm_", ALPHANUMERIC, 30),                   // npm
    exact("oy2", ALPHANUMERIC, 43),                       // NuGet
    prefixed("nvapi-", URL_SAFE, 60),                     // NVIDIA
    prefixed("API-", CAPITALS, 26),                       // Octopus Deploy
    prefixed("sk-proj- sk-svcacct- sk-admin- sk-or-", URL_SAFE, 20), // OpenAI and OpenRouter
    prefixed("sk-", ALPHANUMERIC, 32),                    // OpenAI, older, and those that copied it
    prefixed("sha256~", URL_SAFE, 43),                    // OpenShift
    prefixed("pplx-", ALPHANUMERIC, 30),                  // Perplexity
    prefixed("pcsk_", WORD, 50),                          // Pinecone
    prefixed("access-sandbox- access-development- access-production-", HEX_AND_DASHES, 36), // Plaid
    prefixed("pscale_tkn_ pscale_oauth_ pscale_pw_", DOTTED, 32), // PlanetScale
    prefixed("phx_", ALPHANUMERIC, 40),                   // PostHog
    prefixed("PMAK-", HEX_AND_DASHES, 59),                // Postman
    prefixed("pnu_ pnb_", ALPHANUMERIC, 36),              // Prefect
    prefixed("pul-", ALPHANUMERIC, 40),                   // Pulumi
    prefixed("pypi-AgE", URL_SAFE, 24),                   // PyPI
    prefixed("rdme_", ALPHANUMERIC, 70),                  // ReadMe
    prefixed("rnd_", ALPHANUMERIC, 24),                   // Render
    prefixed("r8_", ALPHANUMERIC, 30),                    // Replicate
    prefixed("rubygems_", ALPHANUMERIC, 48),              // RubyGems
    prefixed("tk-us-", URL_SAFE, 48),                     // Scalingo
    prefixed("SG.", DOTTED, 60),                          // SendGrid
    prefixed("sntrys_ sntryu_", BASE64, 60),              // Sentry
    prefixed("sm_aat_ sm_pat_ sm_sat_", ALPHANUMERIC, 16), // SettleMint
    prefixed("shippo_live_ shippo_test_", ALPHANUMERIC, 40), // Shippo
    prefixed("shpat_ shpca_ shppa_ shpss_", ALPHANUMERIC, 30), // Shopify
    prefixed("xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp- xoxe.xoxb- xoxe.xoxp-", URL_SAFE, 10), // Slack
    prefixed("squ_ sqp_ sqa_", ALPHANUMERIC, 40),         // Sonar
    prefixed("sgp_", WORD, 40),                           // Sourcegraph
    prefixed("sq0atp- sq0csp-", URL_SAFE, 22),            // Square
    exact("EAAA", URL_SAFE, 60).only_if(is_varied),       // Square, newer
    prefixed("sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_", ALPHANUMERIC, 10), // Stripe
    prefixed("sbp_ sb_secret_", URL_SAFE, 30),            // Supabase
    prefixed("tskey-", URL_SAFE, 24),                     // Tailscale
    prefixed("tvly-", URL_SAFE, 32),                      // Tavily
    prefixed(":AA", URL_SAFE, 32).after(DIGITS, 5..=16),  // Telegram
    exact("SK0 SK1 SK2 SK3 SK4 SK5 SK6 SK7 SK8 SK9 SKa SKb SKc SKd SKe SKf", HEX, 31), // Twilio
    prefixed("AAAAAAAAAAAAAAAAAAAAA", PERCENT_ENCODED, 80).only_if(is_bearer_token), // Twitter
    prefixed("tfp_", DOTTED, 50),                         // Typeform
    prefixed("vcp_ vck_ vci_ vca_ vcr_ vercel_blob_rw_", WORD, 24), // Vercel
    prefixed("xai-", ALPHANUMERIC, 30),                   // xAI
    prefixed("AQVN", URL_SAFE, 35),                       // Yandex Cloud
];

/// Tells a token from a hash or from encoded binary data, which can start with the same few letters by chance.
fn is_varied(body: &str) -> bool {
    has_lower_case(body) && has_upper_case(body) && !body.contains("AAAA") && is_random(body)
}

fn has_three_parts(body: &str) -> bool {
    body.split('.').count() == 3 && body.split('.').all(|part| part.len() >= 6) && is_random(body)
}

/// A JSON web token has a header and a payload, with a dot after each. Only the start of a long token is judged, and
/// that can end before the second dot.
fn is_signed_json(body: &str) -> bool {
    let dots = body.matches('.').count();
    body.find('.').is_some_and(|header| header >= 8) && (dots >= 2 || body.contains(".eyJ") || body.len() > 1000)
}

fn is_bearer_token(body: &str) -> bool {
    let token = body.trim_start_matches('A');
    (80..=120).contains(&body.len()) && token.len() >= 78 && token.matches('A').count() < 20 && is_random(token)
}
