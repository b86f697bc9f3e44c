//! What holds for any text at all.

use fastrand::Rng;
use hansard_redact::secrets;

use crate::{cleaned, made_up};

/// Pieces that set the finders off, with a `¦` between them.
const PIECES: &str = "password¦DB_PASSWORD¦token¦api_key¦--password ¦пароль¦密码¦是¦：¦Passwort¦ is ¦ as the ¦=¦:¦: ¦ = ¦ ¦ ¦\n¦\r\n¦\t¦\
    \\¦\\n¦\"¦'¦`¦\\\"¦“¦”¦(¦)¦[¦]¦{¦}¦<¦>¦</¦$¦${¦%¦@¦/¦,¦;¦&¦?¦|¦.¦-¦é¦漢¦🔑¦://¦a:¦@host¦@tcp(¦curl -u ¦mysql -p¦ login -p ¦\
    echo ¦ | sudo -S ¦ | chpasswd¦ <<< ¦net use ¦sqlplus ¦htpasswd -b ¦machine h login u password ¦h:5432:d:u:¦\
    kind: Secret¦\ndata:\n  a: ¦\"data\":{\"a\":¦IDENTIFIED BY ¦-----BEGIN ¦-----END ¦PRIVATE KEY-----¦Private-Lines: 1\n¦\
    Cookie: a=¦Bearer ¦Authorization: ¦?sig=¦ghp_¦eyJ¦8Q~¦:AA¦auth(¦value: ¦  3→¦hunter22¦\
    \"kty\"¦login: ¦:thin:¦pw ¦docker login ¦%3D¦[redacted]";

fn jumble(rng: &mut Rng, pieces: &[&str]) -> String {
    let mut text = String::new();
    for _ in 0..rng.usize(1..24) {
        match rng.u8(..40) {
            0..4 => text += &made_up::password(rng, ""),
            4 => text += &made_up::token(rng, "<b64>"),
            5 => text += &rng.choice(pieces).unwrap().repeat(90),
            _ => text += rng.choice(pieces).unwrap(),
        }
    }
    text
}

#[test]
fn spans_are_sound_and_a_second_pass_finds_nothing() {
    let pieces: Vec<_> = PIECES.split('¦').collect();
    let mut rng = Rng::with_seed(1);
    for _ in 0..5000 {
        let text = jumble(&mut rng, &pieces);
        let spans = secrets(&text);
        assert!(spans.iter().all(|span| text.get(span.clone()).is_some_and(|secret| !secret.is_empty())), "{text:?}");
        assert!(spans.is_sorted_by(|left, right| left.end < right.start), "{text:?}");
        assert_eq!(secrets(&cleaned(&text)), [], "{text:?}");
    }
}
