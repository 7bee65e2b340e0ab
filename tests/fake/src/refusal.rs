use dlo_runtime::aws::AwsError;

pub fn refusal(code: &str) -> AwsError {
    AwsError::new("fake", code, "refused by the fake")
}
