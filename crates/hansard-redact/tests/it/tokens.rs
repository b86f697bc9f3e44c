//! The providers' formats as their makers describe them, written apart from the finder's own table. A field is an
//! alphabet and a length, as `made_up::token` reads it.

/// Tokens that are known by their form alone.
pub const PREFIXED: &str = "
    ops_eyJ<b260> A3-<c6>-<c11>-<c5>-<c5>-<c5> p8e-<a32> AGE-SECRET-KEY-1<c58> AGE-SECRET-KEY-PQ-1<c58> pat<a14>.<h64>
    LTAI<a20> sk-ant-api03-<u93>AA sk-ant-admin01-<u93>AA sk-ant-oat01-<u95> apify_api_<a36> AKCp<a69> cmVmdGtu<a56>
    ATATT3<u177>=<c8> sc_<a12>.<l4>.acc_<l12>.<b64> AKIA<c16> ASIA<c16> ABSK<b120>= bedrock-api-key-<b200> ATBB<a32>
    xkeysib-<h64>-<a16> bkua_<h40> csk-<l48> CCIPAT_<a22>_<h40> 4b1d<a38> CLOJARS_<h60> v1.0-<h24>-<h146> CFPAT-<u43>
    cio<a32> dapi<h32> dapi<h32>-2 dnkey-<c26>-<c52> dop_v1_<h64> doo_v1_<h64> dor_v1_<h64> MTE<a23>.<u6>.<u38>
    dckr_pat_<u27> dp.pt.<a43> dp.st.dev.<a43> sl.<u136> duffel_live_<u43> dt0c01.<c24>.<c64> EZAK<a54> EZTK<a54>
    EAAM<a140> figd_<u40> FLWSECK_TEST-<h32>-X FLWSECK_TEST-<h12> fo1_<u43> fm2_<b140>== fio-u-<u64> ghp_<a36>
    gho_<a36> ghu_<a36> ghs_<a36> ghr_<a36> github_pat_<a22>_<a59> glpat-<u20> glpat-<u40>.<l9> glrt-<u20> gldt-<u20>
    glcbt-<a2>_<u20> glffct-<u20> glft-<u20> glimt-<u25> glagent-<u50> gloas-<h64> glptt-<h40> glsoat-<u20>
    GR1348941<u20> AIza<u35> GOCSPX-<u28> ya29.<u120> 1//0<u100> glc_<b120>= glsa_<a32>_<h8> eyJrIjoi<a90>== gsk_<a52>
    pat.<u22>.<a24>.<a20> <a14>.atlasv1.<u67> hvs.<u95> hvb.<u150> HRKU-AA<u58> pat-na1-<h8>-<h4>-<h4>-<h4>-<h12>
    hf_<m34> api_org_<m34> ico-<a32> s-s4t2ud-<h64> eyJ<u33>.eyJ<u90>.<u43> eyJ<u33>.eyJ<u1400>.<u342>
    ZXlKaGJHY2lPaU<b160> lsv2_pt_<h32>_<h10> lin_api_<a40> <h32>-us14 key-<h32> sk.eyJ<u60>.<u22> <a6>_<a29>_mmk
    <a3>8Q~<e34> <a52>JQQJ99<a26> <b76>+ASt<b6>== npg_<a12> nfp_<a36> NRAK-<c27> NRII-<u32> NRJS-<h19> ntn_<d11><a35>
    secret_<a43> npm_<a36> oy2<l43> nvapi-<u64> API-<c26> sk-proj-<u156> sk-svcacct-<u156> sk-or-v1-<h64> sk-<a48>
    sk-<h32> sha256~<u43> pplx-<a48> pcsk_<a6>_<a63> access-production-<h8>-<h4>-<h4>-<h4>-<h12> pscale_tkn_<u43>
    pscale_pw_<u43> pscale_oauth_<u43> phx_<a47> PMAK-<h24>-<h34> pnu_<a36> pul-<h40> pypi-AgEIcHlwaS5vcmc<u150>
    rdme_<l70> rnd_<a28> r8_<a37> rubygems_<h48> tk-us-<u48> SG.<u22>.<u43> sntrys_eyJ<b120>_<b43> sntryu_<h64>
    sm_pat_<a16> shippo_live_<h40> shpat_<h32> shpss_<h32> xoxb-<d12>-<d13>-<a24> xoxp-<d12>-<d12>-<d13>-<h32>
    xapp-1-<c11>-<d13>-<h64> xoxe.xoxp-1-<a164> xoxe-1-<a146> squ_<h40> sgp_<h16>_<h40> sq0atp-<u22> EAAA<u60>
    sk_live_<a24> rk_test_<a99> whsec_<a32> sbp_<h40> sb_secret_<u31> tskey-auth-<a17>-<a32> tvly-<a32> <d10>:AA<u33>
    SK<h32> AAAAAAAAAAAAAAAAAAAAA<a40>%3D<a50> tfp_<a44>_<a14> vcp_<a56> xai-<a80> AQVN<u36>";

/// Tokens that only the name beside them gives away.
pub const NAMED: &str = "
    adafruit=<l32> airtable=<a17> algolia=<h32> alibaba=<a30> asana=<h32> atlassian=<a24> jira=<a24> beamer=b_<u44>
    bitbucket=<u64> bittrex=<h32> meraki=<h40> cloudflare=<u40> codecov=<l32> cohere=<a40> coinbase=<u64>
    confluent=<b64> contentful=<u43> datadog=<h40> discord=<u32> droneci=<a32> dropbox=<l15> etsy=<l24> facebook=<h32>
    fastly=<u32> finicity=<a20> finnhub=<l20> flickr=<h32> freshbooks=<h64> gitter=<h40> gocardless=live_<u40>
    heroku=<h8>-<h4>-<h4>-<h4>-<h12> hubspot=<h8>-<h4>-<h4>-<h4>-<h12> intercom=<b59>= jfrog=<a64> kraken=<b86>==
    kucoin=<h24> launchdarkly=<u40> linear=<h32> linkedin=<a16> looker=<a24> mailgun=<h32>-<h8>-<h8> mattermost=<l26>
    messagebird=<a25> netlify=<u43> new_relic=<h40> nytimes=<a32> okta=00<u40> plaid=<h30> rapidapi=<l50>
    sendbird=<h40> sentry=<h64> snyk=<h8>-<h4>-<h4>-<h4>-<h12> sonar=<h40> squarespace=<h8>-<h4>-<h4>-<h4>-<h12>
    sumologic=<a64> travis=<a22> twilio=<h32> twitch=<l30> twitter=<a50> vercel=<a24> yandex=YC<u38> zendesk=<a40>
    aws_secret_access_key=<b40> AccountKey=<b86>== lob_key=live_<h35>";
