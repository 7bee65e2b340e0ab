//! The least that draining a queue can cost: receive and delete, and nothing else.
//!
//! Takes the queue's URL and how many workers to run.

use aws_sdk_sqs::{Client, types::DeleteMessageBatchRequestEntry as Entry};

type Failure = Box<dyn std::error::Error + Send + Sync>;

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let [_, url, workers] = <[String; 3]>::try_from(std::env::args().collect::<Vec<_>>())
        .map_err(|_| "usage: floor URL WORKERS")?;
    let sqs = Client::new(&aws_config::load_defaults(aws_config::BehaviorVersion::latest()).await);
    let workers: tokio::task::JoinSet<_> =
        (0..workers.parse()?).map(|_: usize| drain(sqs.clone(), url.clone())).collect();
    workers.join_all().await.into_iter().collect()
}

async fn drain(sqs: Client, url: String) -> Result<(), Failure> {
    loop {
        let receive = sqs.receive_message().queue_url(&url).max_number_of_messages(10);
        let messages = receive.visibility_timeout(300).send().await?.messages.unwrap_or_default();
        if messages.is_empty() {
            return Ok(());
        }
        let entries = messages.into_iter().enumerate().map(|(id, it)| {
            Entry::builder().id(id.to_string()).set_receipt_handle(it.receipt_handle).build()
        });
        sqs.delete_message_batch()
            .queue_url(&url)
            .set_entries(Some(entries.collect::<Result<_, _>>()?))
            .send()
            .await?;
    }
}
