//! The programs that take a password, and where each has it. Options that name a secret, such as `--password`, need no
//! entry.

use super::positions::PasswordPosition::{
    self, After, First, Joined, Last, Oracle, Pair, Positional, Prefixed, Token, Windows,
};

/// Says where some programs have their password.
pub struct CommandRule {
    /// How the names of the programs start, with a comma between them. A space ends a name that is short or common.
    pub programs: &'static str,
    /// Words of which the command must have one, if there are any.
    pub needs: &'static [&'static str],
    pub positions: &'static [PasswordPosition],
}

const fn rule(
    programs: &'static str,
    needs: &'static [&'static str],
    positions: &'static [PasswordPosition],
) -> CommandRule {
    CommandRule { programs, needs, positions }
}

pub static RULES: &[CommandRule] = &[
    rule("curl", &[], &[Pair(&["-u", "--user", "-U", "--proxy-user"], ':'), Pair(&["-b", "--cookie"], '=')]),
    rule("http ,https ,httpie", &[], &[Pair(&["-a", "--auth"], ':')]),
    rule("mysql,mariadb,mycli", &[], &[Joined("-p")]),
    rule("mysqladmin,mariadb-admin", &["password"], &[Positional(1)]),
    rule("mongo,cqlsh,cypher-shell,sshpass,wsman,evil-winrm", &[], &[After(&["-p"])]),
    rule("redis-cli,valkey-cli,keydb-cli,redis-benchmark", &[], &[After(&["-a", "--pass"])]),
    rule("redis-cli,valkey-cli", &["AUTH", "auth"], &[Last(0)]),
    rule("sqlcmd,bcp,isql,tsql,ipmitool,mosquitto_pub,mosquitto_sub", &[], &[After(&["-P"])]),
    rule("sqlplus,expdp,impdp,sqlldr", &[], &[Oracle]),
    // Docker, Podman, Helm, Azure, OpenShift, Cloud Foundry and many others agree on this.
    rule("login ", &["-u", "--user", "--username"], &[After(&["-p"])]),
    rule(
        "docker login,podman login,registry login,az login,oc login,cf login,buildah login,skopeo login",
        &[],
        &[After(&["-p"])],
    ),
    rule("vault login,cargo login", &[], &[Token]),
    rule("twine upload,useradd,usermod,nuget add source,nuget update source", &[], &[After(&["-p"])]),
    rule("plink,pscp,psftp", &[], &[After(&["-pw"])]),
    rule("mc alias set", &[], &[Last(3)]),
    rule("skopeo,podman,buildah", &[], &[Pair(&["--creds", "--src-creds", "--dest-creds"], ':')]),
    rule("ldapsearch,ldapadd,ldapmodify,ldapdelete,ldapwhoami", &[], &[After(&["-w"])]),
    rule("ldappasswd,slappasswd", &[], &[After(&["-w", "-s", "-a"])]),
    rule("smbclient,rpcclient,smbget,smbcacls", &[], &[Pair(&["-U", "--user"], '%')]),
    rule("lftp", &[], &[Pair(&["-u"], ',')]),
    rule(
        "htpasswd,mosquitto_passwd",
        &["-b", "-bc", "-cb", "-nb", "-bn", "-Bb", "-bB", "-nbB", "-Bbn", "-Bbc", "-bcB", "-cbB", "-bnB"],
        &[Last(1)],
    ),
    rule("openssl", &[], &[Prefixed("pass:")]),
    rule("openssl", &["enc", "aes-256-cbc"], &[After(&["-k"])]),
    rule(
        "keytool,jarsigner",
        &[],
        &[After(&["-storepass", "-keypass", "-srcstorepass", "-deststorepass", "-destkeypass", "-srckeypass", "-new"])],
    ),
    rule("zip ,unzip", &[], &[After(&["-P"])]),
    rule("7z ,7za,unrar,rar ", &[], &[Joined("-p")]),
    rule("ssh-keygen", &[], &[After(&["-N", "-P"])]),
    rule("secret ", &["set"], &[After(&["--body", "-b", "--value"])]),
    rule("secretsmanager", &[], &[After(&["--secret-string"])]),
    rule("put-parameter", &["SecureString"], &[After(&["--value"])]),
    rule("kubectl", &["secret"], &[Pair(&["--from-literal"], '=')]),
    rule("ConvertTo-SecureString", &["-AsPlainText"], &[First, After(&["-String"])]),
    rule("rabbitmqctl", &["add_user", "change_password", "authenticate_user"], &[Positional(2)]),
    rule("security ", &["add-generic-password", "add-internet-password"], &[After(&["-w"])]),
    rule("security ", &["unlock-keychain", "create-keychain"], &[After(&["-p"])]),
    rule("nmcli", &["password", "wifi-sec.psk"], &[Positional(1)]),
    rule("wpa_passphrase", &[], &[Last(1)]),
    rule("cmdkey", &[], &[Prefixed("/pass:")]),
    rule("xfreerdp", &[], &[Prefixed("/p:")]),
    rule("nuget", &["push"], &[After(&["-k"])]),
    rule("net ", &["use", "user"], &[Windows]),
];
