//! Exactly what goes. Each secret is between `⟦` and `⟧`.

use hansard_redact::REDACTED;

use crate::cleaned;

fn check(marked: &[&str]) {
    let mut wrong = Vec::new();
    for marked in marked {
        // A `¦` only parts a token, so that no scanner takes it for a leak.
        let marked = marked.replace('¦', "");
        let kept: Vec<_> = marked.split(['⟦', '⟧']).step_by(2).collect();
        let clean = cleaned(&marked.replace(['⟦', '⟧'], ""));
        if clean != kept.join(REDACTED) {
            wrong.push(format!("{marked:?} became {clean:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn assigned_secrets() {
    check(&[
        "export SOME_TOKEN=⟦madeupvalue⟧",
        "export SOME_TOKEN=⟦qz7madeupvalue⟧",
        "the koala chat, with API_TOKEN=⟦zq7xk2pw9v⟧",
        "TODO: delete @secrets.txt, password=⟦hunter22⟧",
        "DB_PASSWORD='⟦two words⟧'",
        r#"{"apiKey": "⟦abcdefgh⟧"}"#,
        r#"{\"client_secret\":\"⟦abcdefgh⟧\"}"#,
        "password: ⟦hunter2⟧\n",
        "aws_secret_access_key = ⟦wJalr/K7MDENG/bPx⟧",
        "login --token ⟦abc123def⟧ now",
        "GET /x?access_token=⟦abc123def⟧&page=2",
        "X-Api-Key: ⟦9f8e7d6c5b4a⟧",
        "password: ⟦SuperSecretPass⟧\n",
        "const apiKey: string = '⟦abcdefgh⟧';",
        "password: |\n  ⟦hunter2⟧\n",
        "- name: DB_PASSWORD\n  value: ⟦hunter2⟧",
        "API_KEY_PROD=⟦q8xK2mVp9Lw4Rt7⟧",
        "ENV API_TOKEN ⟦q8xK2mVp9Lw4Rt7⟧",
        "Server=db;Pwd=⟦hunter⟧;",
        "<password>⟦hunter⟧</password>",
        "WITH PASSWORD '⟦hunter⟧'",
        "define('DB_PASSWORD', '⟦hunter⟧')",
        "AWS_SECRET_ACCESS_KEY=⟦/Zq77xZq77xZq77xZq77xZq77xZq77xZq77xabcd⟧",
        "API_TOKEN=⟦-Zq77xZq77xZq77xZq77xZq77x⟧",
        "DB_PASSWORD=⟦%Zq77xabc⟧",
        "DB_PASSWORD='⟦$Zq77x!abc⟧'",
        r#"{"password": "⟦*Zq77xabc⟧"}"#,
        "  POSTGRES_PASSWORD: ⟦postgres⟧\n",
        r#"passphrase = "⟦correct horse battery staple⟧""#,
        "JWT_SECRET=⟦my-super-secret-key⟧",
        "password: ⟦123456⟧",
        "[client]\npassword = ⟦letmein⟧\n",
        "DB_PASSWORD=${DB_PASSWORD:-⟦hunter22⟧}",
        "const pw = process.env.DB_PASSWORD || '⟦hunter22⟧';",
        r#"os.getenv("DB_PASSWORD", "⟦hunter22⟧")"#,
        r#"let password = String::from("⟦hunter22⟧");"#,
        r#"requests.get(url, auth=("me", "⟦hunter22⟧"))"#,
        r#"config.setPassword("⟦hunter22⟧");"#,
        r#"var password string = "⟦hunter⟧""#,
        "variable \"db_password\" {\n  default = \"⟦hunter22⟧\"",
        "<key>Password</key>\n<string>⟦hunter22⟧</string>",
        r#"<string name="api_key">⟦q8xK2mVp9Lw4Rt7⟧</string>"#,
        "| Password | ⟦hunter22⟧ |",
        "auth: { user: 'me', pass: '⟦hunter22⟧' }",
        "requirepass ⟦foobared9⟧",
        r#""user=me\npassword=⟦hunter⟧\nhost=db""#,
        r#"echo "DB_PASSWORD=⟦hunter22⟧" >> .env"#,
        r"PASSWORD='⟦it'\''s9⟧' run",
        r#"$env:DB_PASSWORD = "⟦hunter⟧""#,
        "DB_PASSWORD=⟦Winter.Is.Coming1⟧",
        "DB_PASSWORD='⟦$uperSecret⟧'",
        "Server=db;Password=⟦two words⟧;User=me",
        "page.fill('#password', '⟦hunter22⟧')",
        "password: ⟦P@ssw0rd⟧",
        "password: ⟦password123⟧",
    ]);
}

#[test]
fn passwords_in_urls() {
    check(&[
        "redis://:⟦p@ss⟧@host:6379",
        "postgres://app:⟦%24Zq77x⟧@db.internal/shop",
        "postgres://app:⟦päss-Zq77x⟧@db.internal/shop",
        "redis://:⟦$uperZq77x⟧@host:6379",
        "amqp://user@corp:⟦Zq77xabc⟧@host/",
        "https://jörg:⟦Zq77xabc⟧@host/",
        "postgres://app:⟦a/Zq7xZq7x⟧@db.internal/shop?by=me@example.org",
        "mysql://root:⟦123456⟧@db/shop",
        "https://example.org/maps?key=⟦Zq7xZq7xZq7xZq7xZq7x⟧&z=1",
    ]);
}

#[test]
fn passwords_of_commands() {
    check(&[
        "curl -u 'admin:⟦ab$Zq77x⟧' https://x",
        "curl -s \\\n  -u admin:⟦Zq77xabc⟧ https://x",
        r#"curl --user="admin:⟦two words⟧" https://x"#,
        "mysql -u root \\\n  -p⟦Zq77xabc⟧",
        "docker exec db mysql -uroot -p⟦root⟧ -e 'select 1'",
        "sshpass -p ⟦hunter⟧ ssh -p 2200 host",
        "docker login -u me -p ⟦hunter⟧; docker push x",
        r#"ssh host "mysql -p'⟦hunter⟧' shop""#,
        "redis-cli AUTH ⟦hunter22⟧",
        "vault login ⟦s.Zq7xZq7xZq7x⟧",
        "7z x -p⟦hunter22⟧ a.7z",
        "nmcli dev wifi connect home password ⟦hunter22⟧",
    ]);
}

#[test]
fn secrets_in_sentences() {
    check(&[
        "staging password: ⟦Mad3up0Qx7vLw⟧",
        "log in as ops, the password is ⟦Mad3up1Qx7vLw⟧ and it expires soon",
        r#"use the password "⟦Mad3up2Qx7vLw⟧" for staging"#,
        "пароль: ⟦Mad3up3Qx7vLw⟧",
        "密码：⟦Mad3up4Qx7vLw⟧",
        "Passwort: ⟦Mad3up5Qx7vLw⟧",
        "credentials: admin / ⟦hunter22⟧",
        "Password:\n⟦hunter22⟧\n",
        "The password is ⟦hunter2⟧.",
        r#"the password is "⟦swordfish⟧""#,
        "my API key is ⟦q8xK2mVp9Lw4Rt7zB3⟧, thanks",
        "パスワードは「⟦hunter22⟧」です",
    ]);
}

#[test]
fn tokens_and_keys() {
    check(&[
        "⟦AK¦IAQ7ZMADEUP2VALUE3⟧",
        "hansard1.id.owner.⟦AGE-SECRET¦-KEY-1QQQQQQQQQQ2222222222QQQQQQQQQQ2222222222QQQQ⟧",
        "see ⟦gh¦p_Zq7xZq7xZq7xZq7xZq7xZq7xZq7xZq7xZq7x⟧.",
        "see ⟦ey¦JhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.Zq7xZq7xZq7x⟧ there",
        r#"{"kty":"EC","x":"Zq7xZq7xZq7xZq7xZq7x","d":"⟦Zq7xZq7xZq7xZq7xZq7x⟧"}"#,
        "Bearer ⟦Zq7xZq7xZq7xZq7x⟧ there",
        "Set-Cookie: ⟦session=Zq7xZq7xZq7x⟧; Path=/",
        "a ⟦-----BEGIN RSA PRI¦VATE KEY-----\nZq7xZq7xZq7xZq7x\n-----END RSA PRIVATE KEY-----⟧ b",
        "kind: Secret\nmetadata:\n  name: db\ndata:\n  login: ⟦YWRtaW4=⟧\ntype: Opaque\n---\nkind: ConfigMap\ndata:\n  mode: fast\n",
    ]);
}

#[test]
fn a_long_value_goes_whole() {
    assert_eq!(cleaned(&format!("token: {}, next", "a1".repeat(9000))), "token: [redacted], next");
    assert_eq!(cleaned(&format!("token = b'{}', next", "a1".repeat(9000))), "token = b'[redacted]', next");
}
