//! Made-up secrets over each format's whole alphabet, in each way of quoting. `§` is where the secret stands.

use fastrand::Rng;

use crate::{cleaned, made_up, tokens};

const SAMPLES_PER_FORM: usize = 20;

/// How a secret is written into a text.
#[derive(Clone, Copy)]
enum Quoting {
    /// As it is, and without these characters, which the syntax does not allow.
    Bare(&'static str),
    Single,
    Double,
    Backticks,
    /// In double quotes, inside a JSON string.
    Escaped,
    Sql,
    Percent,
    Xml,
}

use Quoting::*;

const SHELL_BARE: Quoting = Bare("\"'`\\;&|<>()$");
const SHELL: &[Quoting] = &[SHELL_BARE, Single, Double];
const STRINGS: &[Quoting] = &[Single, Double, Backticks, Escaped];
const ANY: &[Quoting] = &[Bare("\"'`")];

impl Quoting {
    /// A password as the text has it, and the quote around it.
    fn password(self, rng: &mut Rng) -> (String, &'static str) {
        let escaped = |text: String| text.replace('\\', "\\\\").replace('"', "\\\"");
        match self {
            Bare(forbidden) => (made_up::password(rng, forbidden), ""),
            Single => (made_up::password(rng, "'"), "'"),
            Double => (escaped(made_up::password(rng, "")), "\""),
            Backticks => (made_up::password(rng, "`"), "`"),
            Escaped => (escaped(escaped(made_up::password(rng, ""))), "\\\""),
            Sql => (made_up::password(rng, "").replace('\'', "''"), "'"),
            Xml => (made_up::password(rng, "").replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;"), ""),
            Percent => {
                let encoded = |byte: u8| match byte {
                    _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
                    _ => format!("%{byte:02X}"),
                };
                (made_up::password(rng, "").bytes().map(encoded).collect(), "")
            }
        }
    }
}

#[derive(Default)]
struct Tally {
    forms: usize,
    samples: usize,
    missed: Vec<String>,
}

impl Tally {
    /// A secret is caught only if no four characters of it in a row are left. `make` gives it with its quote.
    fn try_form(&mut self, form: &str, mut make: impl FnMut() -> (String, &'static str)) {
        self.forms += 1;
        for _ in 0..SAMPLES_PER_FORM {
            let (secret, quote) = make();
            let text = form.replace('§', &format!("{quote}{secret}{quote}"));
            let clean = cleaned(&text);
            let rest = clean.replace("[redacted]", "\0");
            let characters: Vec<_> = secret.chars().collect();
            let is_left = |part: String| rest.contains(&part) && !form.contains(&part);
            self.samples += 1;
            if characters.windows(4).map(String::from_iter).any(is_left) {
                self.missed.push(format!("{text:.150?} became {clean:.150?}"));
            }
        }
    }

    fn check(self, family: &str) {
        let summary = format!("{family}: missed {} of {} in {} forms", self.missed.len(), self.samples, self.forms);
        println!("{}\n{summary}", self.missed.join("\n"));
        // A made-up secret can look like code or a placeholder by chance, so one in a hundred may be missed.
        assert!(self.missed.len() * 100 <= self.samples, "{summary}");
    }
}

fn check_passwords(family: &str, groups: &[(&[Quoting], &[&str])]) {
    let mut rng = Rng::with_seed(1);
    let mut tally = Tally::default();
    for (quotings, forms) in groups {
        for form in *forms {
            for quoting in *quotings {
                tally.try_form(form, || quoting.password(&mut rng));
            }
        }
    }
    tally.check(family);
}

fn check_tokens<'a>(family: &str, forms: impl Iterator<Item = (String, &'a str)>) {
    let mut rng = Rng::with_seed(1);
    let mut tally = Tally::default();
    for (form, pattern) in forms {
        tally.try_form(&form, || (made_up::token(&mut rng, pattern), ""));
    }
    tally.check(family);
}

#[test]
fn prefixed_tokens() {
    let forms = ["see § there", "X=§\r\n", r#"{"a":"line\n§\n"}"#, "use `§`.", "['§']", "令：§。"];
    let patterns = tokens::PREFIXED.split_whitespace();
    check_tokens("prefixed tokens", patterns.flat_map(|pattern| forms.map(|form| (form.to_owned(), pattern))));
}

#[test]
fn named_tokens() {
    let named = tokens::NAMED.split_whitespace().map(|entry| entry.split_once('=').unwrap());
    let forms = named.flat_map(|(name, pattern)| {
        let forms = [
            format!("{name}: §"),
            format!("{name}_key = §"),
            format!("export {}_TOKEN=§", name.to_uppercase()),
            format!(r#"{{"{name}ApiKey": "§"}}"#),
            format!("{name}_secret = '§';"),
        ];
        forms.map(|form| (form, pattern))
    });
    check_tokens("named tokens", forms);
}

#[test]
fn assignments() {
    let shell = [
        "export DB_PASSWORD=§",
        "PGPASSWORD=§ psql -h db",
        "run -e MYSQL_PWD=§ app",
        "ENV DB_PASSWORD §",
        "tool --password §",
        "tool --password=§ go",
        "tool --password \\\n  §",
    ];
    let lines = [
        "DB_PASSWORD=§\r\nNEXT=1",
        "     3→SMTP_PASS=§\n",
        ".env:3:API_SECRET=§",
        "db:\n  password: §\n",
        "[db]\npassword = §\n",
        "spring.datasource.password=§",
        "- name: DB_PASSWORD\n  value: §\n",
    ];
    let code = [
        "password = §",
        "{ password: §, a: 1 }",
        "connect(user=u, password=§)",
        "'password' => §,",
        "const password: string = §;",
        "dbPassword := §",
        "client_secret = §",
    ];
    let json = [r#"{"password":§,"a":1}"#, r#"{"name": "DB_PASSWORD", "value": §}"#];
    check_passwords(
        "assignments",
        &[
            (SHELL, &shell),
            (&[Bare("\"'`"), Single, Double], &lines),
            (STRINGS, &code),
            (&[Double], &json),
            (&[Escaped], &[r#"-d "{\"password\": §}""#]),
            (&[Bare("\"'`;")], &["Server=db;User Id=sa;Password=§;Encrypt=true", r#""Server=db;Pwd=§;""#]),
            (&[Sql], &["CREATE USER 'a'@'%' IDENTIFIED BY §;", "ALTER ROLE app WITH PASSWORD §;"]),
            (&[Xml], &["<password>§</password>", r#"<db user="a" password="§"/>"#]),
        ],
    );
}

#[test]
fn urls() {
    let forms = [
        "postgres://app:§@db.internal/shop",
        "redis://:§@host:6379",
        "'amqp://me@corp:§@host/'",
        "https://jörg:§@10.0.0.1",
        r#"{"url":"mongodb+srv://a:§@c0.example.net/?w=1"}"#,
        "app:§@tcp(db:3306)/shop",
    ];
    check_passwords("URLs", &[(&[Bare("\"'`"), Percent], &forms), (&[Percent], &["GET /in?user=a&password=§&b=1"])]);
}

#[test]
fn login_commands() {
    let forms = [
        "curl -s \\\n  -u admin:§ https://x",
        "wget --user=a --password=§ https://x",
        "http -a me:§ example.org",
        "mysql -u root -p§ shop",
        "mysqldump -h db \\\r\n -p§",
        "mariadb-dump -uroot -p§ | gzip",
        "mongosh -u a -p §",
        "redis-cli -h db -a § ping",
        "sqlcmd -S db -U sa -P §",
        "docker login -u me -p § ghcr.io",
        "helm registry login r.io -u me -p §",
        "az login --service-principal -u app -p § --tenant t",
        "oc login -u dev -p §",
        "echo § | docker login -u me --password-stdin",
        "echo § | sudo -S apt update",
        "printf '%s' § | gh auth login --with-token",
        "sudo -S ls <<< §",
        "echo root:§ | chpasswd",
        "sshpass -p § ssh -p 2200 host",
        "ldapsearch -x -D cn=admin -w § -b dc=x",
        "smbclient //h/s -U me%§",
        "htpasswd -bc .htpasswd me §",
        "openssl pkcs12 -export -passout pass:§",
        "keytool -list -storepass §",
        "unzip -P § a.zip",
        "aws configure set aws_secret_access_key §",
        "npm config set //r.io/:_authToken §",
        "gh secret set DEPLOY --body §",
        "kubectl create secret generic db --from-literal=login=§",
        "ConvertTo-SecureString § -AsPlainText -Force",
        r"net use Z: \\host\share § /user:me",
        "rabbitmqctl add_user me §",
    ];
    check_passwords(
        "login commands",
        &[
            (SHELL, &forms),
            (&[Bare("'")], &["curl -u 'admin:§' https://x", "echo 'root:§' | chpasswd"]),
            (&[SHELL_BARE], &["sqlplus scott/§@orcl", "Run `mysql -u root -p§`.", r#"["mysql", "-u", "root", "-p§"]"#]),
        ],
    );
}

#[test]
fn passwords_in_files() {
    let lines = [
        "machine example.org login me password §",
        "     1→machine example.org\n     2→  login me\n     3→  password §\n",
        "db.internal:5432:shop:app:§",
        "2\t*:*:*:postgres:§\n",
        "[pypi]\nusername = me\npassword = §",
        "kind: Secret\nstringData:\n  login: §\n",
    ];
    let xml = [r#"<add key="ClearTextPassword" value="§" />"#, "<server>\n  <password>§</password>"];
    check_passwords("passwords in files", &[(ANY, &lines), (&[Xml], &xml)]);
}

#[test]
fn tokens_in_files_and_requests() {
    let forms = [
        ("    client-key-data: §\n", "<b400>=="),
        ("  user:\n    token: §\n", "<l6>.<l16>"),
        (r#"{"auths": {"r.io": {"auth": "§"}}}"#, "<b30>=="),
        (r#"  "identitytoken": "§""#, "<u60>"),
        ("//r.io/:_authToken=§", "<h8>-<h4>-<h4>-<h4>-<h12>"),
        ("_auth=§", "<b26>=="),
        ("aws_session_token = §", "<b300>"),
        ("AWS_SECRET_ACCESS_KEY=§", "/<b39>"),
        (r#"<add key="https://api.nuget.org/v3/index.json" value="§" />"#, "AQAAANCMnd8BFdERjHoAwE/Cl+sBAAAA<b200>"),
        ("apiVersion: v1\ndata:\n  a: YWRtaW4=\n  b: §\nkind: Secret\n", "<b22>=="),
        ("{\n \"data\": {\n  \"b\": \"§\"\n },\n \"kind\": \"Secret\"\n}", "<b22>=="),
        ("https://§@example.org/a.git", "<h40>"),
        ("https://b.s3.amazonaws.com/a?X-Amz-Expires=60&X-Amz-Signature=§", "<h64>"),
        ("https://storage.googleapis.com/a?X-Goog-Signature=§&b=1", "<h512>"),
        ("https://a.blob.core.windows.net/b?sv=1&amp;sig=§", "<a20>%2B<a22>%3D"),
        ("https://d.cloudfront.net/a?Expires=1&Signature=§&Key-Pair-Id=K", "<u100>~<u100>__"),
        ("https://hooks.slack.com/services/§", "T<c10>/B<c10>/<a24>"),
        ("https://discord.com/api/webhooks/§", "<d19>/<u68>"),
        ("https://a.webhook.office.com/webhookb2/§", "<h8>-<h4>@<h8>/IncomingWebhook/<h32>"),
        ("https://api.telegram.org/bot§/getMe", "<d10>:AA<u33>"),
        ("-H 'Authorization: Basic §'", "<b26>=="),
        (r#"{\"Authorization\": \"Bearer §\"}"#, "<e40>"),
        ("Authorization: §", "<a32>"),
        ("-H \"X-Api-Key: §\"", "<u32>"),
        ("Cookie: a=1; session=§", "<u32>"),
    ];
    check_tokens("tokens in files and requests", forms.into_iter().map(|(form, pattern)| (form.to_owned(), pattern)));
}

#[test]
fn private_keys() {
    let mut forms = Vec::new();
    let bodies = [
        ("\n", "<b64>\n<b64>\n<b64>\n<b22>=="),
        ("\r\n", "<b64>\r\n<b64>\r\n<b22>=="),
        ("\\n", "<b64>\\n<b64>\\n<b22>=="),
        ("\n    ", "<b70>\n    <b70>\n    <b22>=="),
        ("\n     7→", "<b64>\n     7→<b64>\n     7→<b22>=="),
        ("\nid.pem:7:", "<b64>\nid.pem:7:<b64>\nid.pem:7:<b22>=="),
        (" ", "<b64> <b64> <b22>=="),
    ];
    for (line_break, body) in bodies {
        for label in ["RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
            let begin = format!("-----BEGIN {label}-----{line_break}");
            let headers =
                format!("Proc-Type: 4,ENCRYPTED{line_break}DEK-Info: AES-128-CBC,0123456789ABCDEF{line_break}");
            forms.push((format!("{begin}§{line_break}-----END {label}-----"), body));
            forms.push((format!("{begin}{headers}{line_break}§"), body));
            forms.push((format!("{begin}§"), body));
            forms.push((format!("PRIVATE_KEY=\"{begin}§{line_break}-----END {label}-----\""), body));
            forms.push((format!("private_key: |\n  {begin}§"), body));
        }
    }
    forms.push(("Private-Lines: 3\n§\nPrivate-MAC: 00".to_owned(), bodies[0].1));
    forms.push((format!("§\n-----END {} KEY-----", "PRIVATE"), bodies[0].1));
    forms.push(("it is §".to_owned(), "LS0tLS1CRUdJTiBSU0EgUFJJ<b52>\n<b76>\n<b22>=="));
    check_tokens("private keys", forms.into_iter());
}

#[test]
fn sentences() {
    let forms = [
        "log in as ops, the password is § and it expires soon",
        "the password for the staging database is §.",
        "I changed the password to § today",
        "use the password § for staging",
        "use § as the password",
        "**Password:** §",
        "пароль: §",
        "Пароль от базы — §",
        "密码：§",
        "数据库密码是§，请保密",
        "パスワードは§です",
        "비밀번호는 §입니다",
        "Das Passwort lautet §",
        "le mot de passe est §",
        "Contraseña: §",
        "a senha é §",
    ];
    check_passwords("sentences", &[(&[Bare("\"'`"), Double, Backticks], &forms)]);
}
