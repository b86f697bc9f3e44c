//! Text that is no secret, and that the record would lose for good.

use crate::cleaned;

fn check(texts: &[&str]) {
    let changed: Vec<_> = texts.iter().filter(|text| cleaned(text) != **text).map(|text| cleaned(text)).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn code() {
    check(&[
        "let token = parse_token(input); token := cfg.OAuth2Token",
        "connect(user=user, password=password)",
        "connect(\n    user=user,\n    password=pwd_from_vault\n)",
        "password: hashedPassword\n",
        r"Password: raw.Token}\n64\t\t}\n65\t\treturn nil",
        "if token == other1234 { use a Bearer token }",
        "self.password = password2",
        "Client(API_KEY=settings.API_KEY)",
        r#"PASSWORD = os.environ["DB_PASSWORD"]"#,
        "password = await bcrypt.hash(password, 10)",
        "password: z.string().min(8),",
        "password: Option<String>,",
        "password: SecretStr\n",
        "secret: [u8; 32],",
        "token: &'a str,",
        "password?: string | undefined;",
        r#"Password *string `json:"password,omitempty"`"#,
        r#"print("password: " + password + "!")"#,
        r#"log.Printf("token=%s user=%s", token, user)"#,
        r#"fields = ["password", "username2"]"#,
        r#"const ACCESS_TOKEN = "access_token";"#,
        r#"token = "identifier""#,
        "secretKey := base64.StdEncoding.EncodeToString(raw)",
        "<Input password={password} token={auth.token} />",
        r#"password = input("Password: ")"#,
        "[aux_sym__string_token1] = aux_sym__string_token1,",
        "const passwordPattern = /^[a-z0-9]{8,}$/",
        "UPDATE users SET password = :password WHERE token = $1",
        "@password = params[:password]",
        "$password = $_POST['password'];",
        "password: !!user.password,",
        "pub const ERROR_CHANGING_PASSWORD: u32 = 709u32;",
        "EVP_PKEY *d2i_PKCS8PrivateKey_bio(BIO *bp);",
        "    passwd = unquote(passwd or '')",
        "pub log_passwd: __u32,",
        r#"{"pass":false,"output_tokens":25,"requestId":"req_011Cc8P14DdZJ84PzqT"}"#,
        r#"Self::SecretAccessKey => "aws_secret_access_key","#,
        "Token: '#d0d0d0',",
        r#"let key = Sha256::digest(b"abc123");"#,
    ]);
}

#[test]
fn references_and_placeholders() {
    check(&[
        "API_KEY=$API_KEY TOKEN=${{ secrets.TOKEN }} apiKey: process.env.KEY1",
        r#"PASSWORD=%DB_PASSWORD% TOKEN=$(cat token) SECRET="${S3_SECRET}" password: "{{ vault_password }}""#,
        r#"PASSWORD=$DBPASS2 TOKEN=`cat token` password="$1""#,
        "API_KEY=your_api_key TOKEN=<your token> password=******** GH_TOKEN=ghp_xxx KEY_SECRET=sk-or-...",
        "private_key: ~/.ssh/id_ed25519",
        "PASSWORD_FILE=/run/secrets/db SECRET_KEY=/etc/app/key2",
        r#"postgres://user:password@host/db postgres://app:${DB_PASSWORD}@db f"redis://:{password}@{host}""#,
        r#"curl -u "$USER:$TOKEN" https://x"#,
        r#"echo "$TOKEN" | docker login --password-stdin"#,
        r#"password: "$BASE/info/refs?service=git""#,
        "password: !vault |",
        "password: ${{ secrets.DB_PASSWORD }}",
        "Authorization: Bearer YOUR_ACCESS_TOKEN",
    ]);
}

#[test]
fn messages_and_translations() {
    check(&[
        r#""forgot_password": "Forgot your password?""#,
        r#"errors = { password: "Password must be at least 8 characters" }"#,
        r#"errors.password = "too short""#,
        r#""password": "Password", "confirm_password": "Confirm""#,
        r#""password": "Mot de passe""#,
        r#""password": "Contraseña""#,
        r#""password": "请输入密码""#,
        r#""password": "Пароль""#,
        r#""wrongPassword": "Falsch""#,
        r#""newPassword": "Nouveau""#,
        r#"password: "required|min:8""#,
        "resetYourPassword: 'Resetirajte svoju lozinku',",
        "apiKey: 'API-nyckel',",
        "Uw wachtwoord is gewijzigd.",
        "password: 'auth.errors.tooShort'",
    ]);
}

#[test]
fn prose() {
    check(&[
        "The token: authentication failed",
        "expired token: pi-coding-agent said `Password:` and then `more`",
        "the password is rejected every time",
        "the password is kept in the vault",
        "the password is argon2id-hashed, and the password was SHA-256 before",
        "Password: required\n",
        "Use the --password flag to set it",
        "  -p, --password string   Password for the registry",
        "A key starts with -----BEGIN PRIVATE KEY----- and then you paste the body, up to -----END PRIVATE KEY----- and no further",
        "密码：至少8位字符",
        "Passwort: mindestens acht Zeichen",
        "the machine learning password reset flow",
        "users are identified by 'email'",
        "see the password check in auth/login.go:142",
        "the password field is `user.password_hash2`",
    ]);
}

#[test]
fn commands_logs_and_ids() {
    check(&[
        "commit 6d21440c3673971c721d7b6b18ab7f08840a6aba in 189bd547-f878-4f51-b66f-e356c566c917",
        r#"max_tokens: 1200000, key: "primary-colour", password: string"#,
        "max_token: 128000",
        "task-0123456789012345678901234567890123456789 https://host:8080/a@b",
        "--- PASS: TestThing2 (0.01s) PWD=/home/dev <private> unclosed",
        r#"SORT_KEY=created_at CACHE_KEY="user:123" next_page_token: page2Token"#,
        "docker run --name mysql -p3306:3306 mysql:8",
        "mysql -u root -p shop",
        "find /var/lib/mysql -print",
        "skopeo inspect docker://node:18-alpine@sha256:abcdef",
        "login refused reason=wrong_password ip=203.0.113.42",
        "DEPLOY_PRIVATE_KEY\t2026-03-14T09:30:00Z",
        "key: 6d21440c3673971c721d7b6b18ab7f08840a6aba",
        "idempotency_key: 189bd547-f878-4f51-b66f-e356c566c917",
        "127.0.0.1:5432:5432 http://localhost:5173/@vite/client",
        "docker run -u 1000:1000 curl",
        "mkdir login && mkdir -p build/out",
        "token_count=123456 tokens: 1234567",
        "docker run -v $PWD:/src -e A=${TOKEN:0:10} -e B=${DB_PASSWORD:?must be set}",
        "sed 's/DB_PASSWORD=.*/x/' | grep -E 'PASSWORD=|TOKEN='",
        "fix password PROJ-1234, rejects wrong password 1234ms",
        "cargo test login -p auth-core",
        "echo done | tee log; sudo -S ls",
        r#""generate-password": "^1.7.1""#,
        "existingSecret: postgres-credentials-v2",
        "secretName: tls-cert-2",
        "hf_hub_download_with_retries_and_backoff sk-learn-compatible-estimator-interface",
    ]);
}
