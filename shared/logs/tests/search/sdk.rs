//! The SDK's own clients, against the fake over HTTP.

use aws_config::{BehaviorVersion, Region, SdkConfig, retry::RetryConfig};
use aws_sdk_cloudwatchlogs::config::{Credentials, SharedCredentialsProvider};
use dlo_fake::{Access, Consumer};
use dlo_logs::{LambdaConsumer, Logs, Search, Trouble};
use dlo_model::examples;
use tokio::net::TcpListener;

use crate::scene::{CALLS, GROUP, Scene, VISIBILITY_MS, at, lambda, thrown, told};

async fn connect(scene: &Scene) -> Logs {
    scene.cloud.world().logs.faults.latency_ms = 0;
    scene.cloud.world().logs.faults.calls_per_second = 25;
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port");
    let url = format!("http://{}", listener.local_addr().expect("an address"));
    tokio::spawn(dlo_fake::serve(listener, scene.cloud.clone()));
    let credentials = Credentials::new("test", "test", None, None, "test");
    let config = SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new("us-east-1"))
        .endpoint_url(url)
        .retry_config(RetryConfig::standard())
        .credentials_provider(SharedCredentialsProvider::new(credentials));
    Logs::connect(&config.build())
}

#[tokio::test]
async fn finds_the_one_consumer_of_a_queue() {
    let scene = Scene::new();
    let (logs, queue) = (connect(&scene).await, examples::queue());
    let add = |name: &str, is_enabled| {
        scene.cloud.world().logs.consumers.push(Consumer {
            name: name.to_owned(),
            source_arn: queue.to_string(),
            deployed_at: Some(at(123)),
            timeout_seconds: 25,
            reports_item_failures: true,
            is_enabled,
            ..Consumer::default()
        });
    };
    assert_eq!(logs.consumer(&queue).await.unwrap(), None);
    add("old", false);
    assert_eq!(logs.consumer(&queue).await.unwrap().unwrap().name, "old");
    add("charge", true);
    let charge =
        LambdaConsumer { deployed_at: Some(at(123)), reports_item_failures: true, ..lambda() };
    assert_eq!(logs.consumer(&queue).await.unwrap(), Some(charge));
    add("audit", true);
    assert_eq!(logs.consumer(&queue).await.unwrap(), None);
    assert!(scene.cloud.world().requests.is_empty());
}

#[tokio::test]
async fn searches_a_busy_log_and_counts_every_request() {
    let mut scene = Scene::busy();
    let letters = [scene.letter(0)];
    let begun = format!("processing message {}", letters[0].message_id);
    scene.invoke(VISIBILITY_MS, &[(1, &begun), (9, &thrown("KeyError: 'total'"))]);
    let logs = connect(&scene).await;
    let search = Search { group: GROUP, letters: &letters, source: None, consumer: None };
    let mut budget = scene.budget(CALLS);
    assert_eq!(told(&logs.search(search, &mut budget).await), ["Own by Id: KeyError: 'total'"]);

    scene.cloud.world().logs.group(GROUP).access = Access::InfrequentAccess;
    assert_eq!(logs.search(search, &mut budget).await.trouble, Some(Trouble::InfrequentAccess));
    scene.cloud.world().logs.faults.unavailable = 1.0;
    let unavailable = Trouble::Failed("ServiceUnavailableException".to_owned());
    assert_eq!(logs.search(search, &mut budget).await.trouble, Some(unavailable));
    assert_eq!(u64::from(CALLS - budget.calls), scene.calls());
}
