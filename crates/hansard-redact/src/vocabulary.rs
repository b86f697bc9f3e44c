//! The lists of words that names, values and sentences are judged by.

use crate::list::WordList;

pub const PASSWORDS: WordList = WordList::words("password passwd passphrase passcode pswd");

/// Only ASCII letters match in any case, so others are listed in each case in which they are common.
pub const FOREIGN_PASSWORDS: WordList = WordList::phrases(
    "passwort,kennwort,mot de passe,mot_de_passe,motdepasse,contraseña,CONTRASEÑA,contrasena,contrasenya,senha,\
     palavra-passe,wachtwoord,hasło,haslo,heslo,geslo,lozinka,jelszó,jelszo,lösenord,passord,adgangskode,salasana,\
     parola,parool,parole,slaptažodis,lykilorð,şifrə,Şifrə,parolă,şifre,Şifre,sifre,şifrem,Şifrem,şifresi,kata \
     sandi,kata laluan,mật khẩu,nenosiri,парол,Парол,ПАРОЛ,лозинка,Лозинка,\
     κωδικός,Κωδικός,密码,密碼,口令,パスワード,暗証番号,비밀번호,패스워드,암호,รหัสผ่าน,पासवर्ड,পাসওয়ার্ড,\
     كلمة المرور,كلمة السر,رمز عبور,گذرواژه,סיסמה,סיסמא",
);

/// Words for a key or a token, which are no surer a sign of a secret than they are in English.
pub const FOREIGN_KEYS: WordList = WordList::words(
    "токен Токен ключ Ключ секрет Секрет 密钥 秘钥 密鑰 金鑰 令牌 トークン APIキー シークレット 토큰 schlüssel geheimnis clave chave",
);

/// Any word by which code calls a credential.
pub const CREDENTIALS: WordList =
    WordList::words("password passwd passphrase pass pwd pw token secret key apikey credential credentials creds auth");

/// Services whose keys have no prefix, so that only the name beside one gives it away.
pub const SERVICES: WordList = WordList::words(
    "adafruit adobe airtable algolia alibaba artifactory asana atlassian beamer bintray bitbucket bittrex cloudflare \
     codecov cohere coinbase confluence confluent contentful contribsys datadog discord droneci dropbox etsy facebook \
     fastly finicity finnhub flickr freshbooks gitter gocardless heroku hubspot intercom jfrog jira kraken kucoin \
     launchdarkly linear linkedin looker mailchimp mailgun mapbox mattermost meraki messagebird netlify newrelic \
     new_relic new-relic nytimes okta pagerduty plaid postmark privateai rapidapi sendbird sentry snyk sonar \
     sourcegraph squarespace sumologic telegram travis twilio twitch twitter typeform vercel yandex zendesk",
);

/// What a value says when there is none.
pub const NOTHING: WordList = WordList::words(
    "true false null none nil undefined empty unset unknown missing required optional yes no on off n/a void \
     string redacted",
);

/// Words of which a placeholder is made, as in `your-key-here`.
pub const PLACEHOLDERS: WordList = WordList::words(
    "your here example placeholder redacted dummy fake mock sample todo tbd replace insert masked hidden",
);

/// Names of types, and the last words of such names.
pub const TYPES: WordList = WordList::words(
    "string str static text bytes byte bool boolean int integer number float long char varchar any object type \
     field input \
     hash value data buffer array list map dict option vec slice self this symbol pointer ptr ref kind id name \
     provider source store manager handler callback function func info config options error result response request \
     tls cert",
);

/// Words that follow `password:` in documents and messages. Those with a telling ending need no entry.
pub const ORDINARY: WordList = WordList::words(
    "a an the is are was be been must should can cannot will may not no and or of to in for with at by from as if \
     it its this that your you please enter too least again same new old current default invalid valid incorrect \
     correct wrong weak strong short blank mismatch match failure success ok okay set reset change confirm show hide \
     forgot prompt flag option argument parameter param arg args env file stdin below above none plain plaintext \
     secure sensitive private public present absent auto manual random custom basic bearer email username user \
     login write read include omit always never only see use same-origin inherit unique length keychain keyring \
     characters changes falsch requis optionnel vacía vazia oublié de la le el su es und oder nicht zu",
);

pub const ORDINARY_ENDINGS: WordList = WordList::words(
    "ed ing tion tions sion ly able ible less ment ity ness lich oire orio oria ório ória álida álido valide \
     recta recto reta",
);

/// Terms with a digit in them that sentences about passwords use.
pub const TERMS: WordList = WordList::words(
    "sha md argon base utf aes pbkdf rsa ed oauth x ipv pkcs hs rs es uint int u i f v tls http crc blake chacha \
     auth ntlmv rfc cve iso win log py python ec s k fido latin char chars character characters bit bits byte bytes \
     digit digits ms sec min l",
);
