//! The programs that take a password, and where each has it. Options that name a secret, such as `--password`, need no
//! entry.

use super::places::Place::{self, After, First, Joined, Last, Oracle, Pair, Positional, Prefixed, Token, Windows};

pub struct Command {
    /// How the names of the programs start, with a comma between them. A space ends a name that is short or common.
    pub programs: &'static str,
    /// Words of which the command must have one, if there are any.
    pub needs: &'static [&'static str],
    pub places: &'static [Place],
}

const fn command(programs: &'static str, needs: &'static [&'static str], places: &'static [Place]) -> Command {
    Command { programs, needs, places }
}

pub static COMMANDS: &[Command] = &[
    command("curl", &[], &[Pair(&["-u", "--user", "-U", "--proxy-user"], ':'), Pair(&["-b", "--cookie"], '=')]),
    command("http ,https ,httpie", &[], &[Pair(&["-a", "--auth"], ':')]),
    command("mysql,mariadb,mycli", &[], &[Joined("-p")]),
    command("mysqladmin,mariadb-admin", &["password"], &[Positional(1)]),
    command("mongo,cqlsh,cypher-shell,sshpass,wsman,evil-winrm", &[], &[After(&["-p"])]),
    command("redis-cli,valkey-cli,keydb-cli,redis-benchmark", &[], &[After(&["-a", "--pass"])]),
    command("redis-cli,valkey-cli", &["AUTH", "auth"], &[Last(0)]),
    command("sqlcmd,bcp,isql,tsql,ipmitool,mosquitto_pub,mosquitto_sub", &[], &[After(&["-P"])]),
    command("sqlplus,expdp,impdp,sqlldr", &[], &[Oracle]),
    // Docker, Podman, Helm, Azure, OpenShift, Cloud Foundry and many others agree on this.
    command("login ", &["-u", "--user", "--username"], &[After(&["-p"])]),
    command(
        "docker login,podman login,registry login,az login,oc login,cf login,buildah login,skopeo login",
        &[],
        &[After(&["-p"])],
    ),
    command("vault login,cargo login", &[], &[Token]),
    command("twine upload,useradd,usermod,nuget add source,nuget update source", &[], &[After(&["-p"])]),
    command("plink,pscp,psftp", &[], &[After(&["-pw"])]),
    command("mc alias set", &[], &[Last(3)]),
    command("skopeo,podman,buildah", &[], &[Pair(&["--creds", "--src-creds", "--dest-creds"], ':')]),
    command("ldapsearch,ldapadd,ldapmodify,ldapdelete,ldapwhoami", &[], &[After(&["-w"])]),
    command("ldappasswd,slappasswd", &[], &[After(&["-w", "-s", "-a"])]),
    command("smbclient,rpcclient,smbget,smbcacls", &[], &[Pair(&["-U", "--user"], '%')]),
    command("lftp", &[], &[Pair(&["-u"], ',')]),
    command(
        "htpasswd,mosquitto_passwd",
        &["-b", "-bc", "-cb", "-nb", "-bn", "-Bb", "-bB", "-nbB", "-Bbn", "-Bbc", "-bcB", "-cbB", "-bnB"],
        &[Last(1)],
    ),
    command("openssl", &[], &[Prefixed("pass:")]),
    command("openssl", &["enc", "aes-256-cbc"], &[After(&["-k"])]),
    command(
        "keytool,jarsigner",
        &[],
        &[After(&["-storepass", "-keypass", "-srcstorepass", "-deststorepass", "-destkeypass", "-srckeypass", "-new"])],
    ),
    command("zip ,unzip", &[], &[After(&["-P"])]),
    command("7z ,7za,unrar,rar ", &[], &[Joined("-p")]),
    command("ssh-keygen", &[], &[After(&["-N", "-P"])]),
    command("secret ", &["set"], &[After(&["--body", "-b", "--value"])]),
    command("secretsmanager", &[], &[After(&["--secret-string"])]),
    command("put-parameter", &["SecureString"], &[After(&["--value"])]),
    command("kubectl", &["secret"], &[Pair(&["--from-literal"], '=')]),
    command("ConvertTo-SecureString", &["-AsPlainText"], &[First, After(&["-String"])]),
    command("rabbitmqctl", &["add_user", "change_password", "authenticate_user"], &[Positional(2)]),
    command("security ", &["add-generic-password", "add-internet-password"], &[After(&["-w"])]),
    command("security ", &["unlock-keychain", "create-keychain"], &[After(&["-p"])]),
    command("nmcli", &["password", "wifi-sec.psk"], &[Positional(1)]),
    command("wpa_passphrase", &[], &[Last(1)]),
    command("cmdkey", &[], &[Prefixed("/pass:")]),
    command("xfreerdp", &[], &[Prefixed("/p:")]),
    command("nuget", &["push"], &[After(&["-k"])]),
    command("net ", &["use", "user"], &[Windows]),
];
