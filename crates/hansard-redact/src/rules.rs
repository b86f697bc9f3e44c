//! The formats of providers' credentials, each beside a made-up sample that the tests hold it to.

pub struct Rule {
    /// Where a match can start. The pattern is tried only there, which makes redaction as fast as one scan.
    pub anchors: &'static [&'static str],
    /// What is removed is the first group, or the whole match if there is none.
    pub pattern: &'static str,
    /// A prefix and a length of filler, so that no scanner mistakes this file for a leak.
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: (&'static str, usize, &'static str),
}

const fn rule(
    anchors: &'static [&'static str],
    pattern: &'static str,
    sample: (&'static str, usize, &'static str),
) -> Rule {
    Rule { anchors, pattern, sample }
}

pub static RULES: &[Rule] = &[
    // Anthropic, OpenAI, OpenRouter and others that copied the prefix
    rule(&["sk-"], r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})", ("sk-ant-api03-", 40, "")),
    // Stripe
    rule(
        &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"],
        r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
        ("sk_live_", 24, ""),
    ),
    // GitHub
    rule(
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"(?:gh[pousr]|github_pat)_\w{20,}",
        ("ghp_", 36, ""),
    ),
    // GitLab
    rule(&["glpat-", "glrt-", "gldt-"], r"gl(?:pat|rt|dt)-[\w.-]{20,}", ("glpat-", 20, "")),
    // AWS access key ids
    rule(&["AKIA", "ASIA"], r"A[KS]IA[A-Z0-9]{16}\b", ("AKIA", 0, "A1B2C3D4E5F6G7H8")),
    // Google API keys and OAuth
    rule(&["AIza", "ya29.", "GOCSPX-"], r"(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}", ("AIza", 35, "")),
    // Slack
    rule(&["xox", "xapp-"], r"(?:xox[abeoprs]|xapp)-[\w-]{10,}", ("xoxb-", 40, "")),
    rule(
        &["hooks.slack.com/", "discord.com/api/webhooks/"],
        r"(?:hooks\.slack\.com/\w+|discord\.com/api/webhooks)/([\w/-]{20,})",
        ("hooks.slack.com/services/", 40, ""),
    ),
    // npm, Hugging Face, Groq, xAI, Perplexity, Replicate, Linear, Notion, Shopify, DigitalOcean, Supabase
    rule(
        &["npm_", "hf_", "gsk_", "xai-", "pplx-", "r8_", "lin_api_", "ntn_", "shpat_", "dop_v1_", "sbp_"],
        r"(?:npm_|hf_|gsk_|xai-|pplx-|r8_|lin_api_|ntn_|shpat_|dop_v1_|sbp_)[A-Za-z0-9]{30,}",
        ("npm_", 36, ""),
    ),
    // Python package uploads, Docker Hub, Vault, SendGrid, Tailscale
    rule(
        &["pypi-AgE", "dckr_pat_", "hvs.", "SG.", "tskey-"],
        r"(?:pypi-AgE|dckr_pat_|hvs\.|tskey-)[\w-]{24,}|SG\.[\w-]{22}\.[\w-]{43}",
        ("dckr_pat_", 27, ""),
    ),
    // age
    rule(
        &["AGE-SECRET-KEY-"],
        r"AGE-SECRET-KEY-[A-Z0-9-]{40,}",
        ("AGE-SECRET-KEY-1", 0, "QQQQQQQQQQ2222222222QQQQQQQQQQ2222222222QQQQ"),
    ),
    // JSON web tokens
    rule(&["eyJ"], r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*", ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.", 43, "")),
    // Private keys, also when cut short or shown with line numbers
    rule(
        &["-----BEGIN "],
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?u:(?:[^-]|-[^-])*-----END [A-Z0-9 ]*-----|(?:(?:\s|\\[nr]|[0-9]+→)*[A-Za-z0-9+/=]{16,})+)",
        ("-----BEGIN RSA PRIVATE KEY-----\n", 64, "\n-----END RSA PRIVATE KEY-----"),
    ),
    // Authorization headers
    rule(&["Bearer "], r"(?i)bearer +([\w.~+/-]{20,}=*|[a-z_.-]*[0-9][\w.~+/-]{7,}=*)", ("Bearer ", 30, "")),
    rule(
        &["Authorization"],
        r#"(?i)authorization["']? ?[:=,] ?["']?(?:basic|token|bearer) +([\w.~+/-]{8,}=*)"#,
        ("Authorization: Basic ", 24, ""),
    ),
    // Passwords in URLs. Digits before a slash are a port.
    rule(
        &["://"],
        r#"://[\w.%+~-]{0,100}:([0-9]+|[0-9]*[!&-+\-.:;=@-Z^_a-z~,][!#-&(-;=?-Z^_a-z~]{0,200})@[\w\[]"#,
        ("postgres://app:a/", 12, "@db.internal/shop"),
    ),
    rule(&["://"], r"://([A-Za-z0-9]{20,})@", ("https://", 40, "@example.com/a/b")),
    rule(&["?key=", "&key="], r".key=([\w-]{16,})", ("/maps?key=", 24, "")),
    rule(&["cookie:"], r"(?i)cookie: *([\w.-]+=[!#-&(-~]{8,}(?:; *[!#-&(-~]+)*)", ("Cookie: session=", 24, "")),
    // Passwords on well-known command lines
    rule(
        &["curl "],
        r#"curl (?u:[^\n]{0,200}? )?(?:-u|--user)[ =]["']?[\w.@-]*:([!#%&(-~]{4,})"#,
        ("curl -s -u admin:", 12, ""),
    ),
    rule(&["mysql", "mariadb"], r#"\w+ (?u:[^\n]{0,100}? )?-p["']?([!#%&(-~]{4,})"#, ("mysql -u root -p", 12, "")),
    rule(
        &["sshpass ", "redis-cli "],
        r#"(?:sshpass -p|redis-cli (?u:[^\n]{0,100}? )?-a) ?["']?([!#%&(-~]{4,})"#,
        ("sshpass -p ", 12, ""),
    ),
];
