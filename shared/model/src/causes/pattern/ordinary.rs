//! The words that errors are written in, as opposed to the data that they quote.
//!
//! The list need not be complete. A word that it lacks is replaced when a letter holds it as a value,
//! and `learn` then joins that error with those in which the word stayed.

use std::{collections::HashSet, sync::LazyLock};

use super::spelling;

/// Each ending, and what the word may have ended with before it was added.
const ENDINGS: [(&str, &str); 8] = [
    ("", ""),
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ed", ""),
    ("ed", "e"),
    ("ing", ""),
    ("ing", "e"),
];

const WORDS: &str = "
    a abort about accept access account acquire action active add address after again against
    all allow already also amount an and another any api app application apply approve are
    argument array as assert assign at attempt attribute auth authenticate authorize available
    backend bad balance batch be because been before begin being below between bind block body
    bool boolean both break broke broken bucket buffer build busy but by byte cache call can
    cancel cancelled cannot capture card cart cast catch category caught cause certificate
    change channel character charge check city class client close closed cluster code column
    command commit complete compute concurrent config configuration confirm conflict connect
    connection constraint consumer contain content context convert copy corrupt could count
    country coupon create credential credit critical currency current customer data database
    date day db deadline deadlock debug decimal decline decode decrypt default delete deliver
    delivery denied deny description deserialize destination detail device dict did digit
    directory disable disconnect discount disk dispatch do document does domain done down
    download driver drop due duplicate during each either element else email empty enable encode
    encrypt end endpoint entity entry enum equal error establish evaluate event every exceed
    exception execute exhaust exist exit expect expire export external fail failure false fatal
    fetch few field file find finish first float flush for forbidden foreign format found from
    full function fund further gateway get give given good got great greater group had handle
    handler hang has have header here high host how http https hung id if ignore illegal image
    import in inactive include incomplete incorrect index info initialize input insert inside
    instance instead insufficient int integer internal interrupt into invalid inventory invoice
    invoke is it item its job json just key kill kind label lambda language large last least
    length less level limit line link list literal load local location lock log long lookup lost
    low made make malformed many map mark marshal match max maximum may member memory merge
    message metadata method min minimum miss mode model module more most move much must name
    need negative neither network never new next nil no node non none nor normal not note
    nothing notification notify now null number object occur occurred of off offline ok old on
    once one online only open operation option optional or order other our out output outside
    over overflow own owner page paid parameter parent parse partial pass password path pay
    payload payment peer pend per permission permit permitted phone pipe place plan please
    policy pool port position positive post price primary priority private process product
    profile property protocol provide provider proxy public publish put quantity query queue
    quota raise range rate reach read ready reason receive record reference refund refuse region
    register reject relation release remote remove render reply request require reserve reset
    resolve resource respond response result retried retry return revoke role rollback route row
    rule run running same save schema second secret see send sent serialize server service
    session set ship shipment shipped shipping short should sign signature since size skip
    skipped sku slow small so socket some source space sql sqs stack stale standard start state
    statement status step still stock stop stopped store str stream string subject submit
    submitted subscribe subscription succeed success successful such support suspend sync syntax
    system table tag take target task tax template temporary tenant terminate test text than
    that the their them then there these they this those thread throttle through throw thrown
    time timeout timestamp title to token too topic total trace transaction transfer transient
    true truncate try twice two type unable unauthorized unavailable undefined under unexpected
    unhandled unique unit unknown unmarshal unprocessable unreachable unsupported until up
    update upload upstream uri url us use used user username uuid valid validate validation
    value variable verified verify version very via violate violation wait want warn warning was
    we webhook weight were what when where whether which while who why will with within without
    worker would write written wrong xml yes yet you your zero zip エラー 不存在 不足 失敗 失败 库存 成功 支付 无效
    注文 用户 订单 超时 错误 실패 오류 주문
";

/// Whether `text` is made only of such words, as `not found` and `AccessDenied` are.
pub fn is_ordinary(text: &str) -> bool {
    let pieces = spelling::pieces(text);
    !pieces.is_empty() && pieces.iter().all(|piece| is_listed(piece))
}

pub fn has_ordinary_word(text: &str) -> bool {
    spelling::pieces(text).iter().any(|piece| is_listed(piece))
}

fn is_listed(word: &str) -> bool {
    static LISTED: LazyLock<HashSet<&str>> = LazyLock::new(|| WORDS.split_whitespace().collect());
    let word = word.to_lowercase();
    ENDINGS.iter().any(|(ending, original)| {
        // `Ted` and `Bing` are not forms of a shorter word.
        let stem = word.strip_suffix(ending).filter(|stem| ending.is_empty() || stem.len() > 2);
        stem.is_some_and(|stem| LISTED.contains(format!("{stem}{original}").as_str()))
    })
}
