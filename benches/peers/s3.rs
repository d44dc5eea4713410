//! Packages in a MinIO on loopback that is made to seem 20 ms away, against `rclone` and the peers on a disk.

use std::{
    net::TcpListener,
    process::{Child, Command, Stdio},
    time::Duration,
};

use serde_json::Value;

use crate::{
    delay,
    targets::{rezip, rhash, unpack},
    timing::{Timed, against_best, against_target, clean, race, shell, table, time_and_memory, timed},
    workloads::{four_gibibytes, workload},
};

const ROUND_TRIP: Duration = Duration::from_millis(20);
const ACCESS_KEY: &str = "made-up-key";
const SECRET_KEY: &str = "made-up-secret";
const DATA_FOLDER: &str = "minio";
const RCLONE: &str = "rclone --transfers 32 --checkers 32 --multi-thread-streams 8 --multi-thread-cutoff 16M";
const CONTAINERS: [&str; 2] = ["zip", "tar.gz"];
const WORKLOADS: [(&str, &str); 2] = [("mixed", "one large package"), ("300-bags", "300 small packages")];

struct Minio {
    process: Child,
    /// These commands set up a shell for the server itself, and for the server behind the relay.
    near: String,
    far: String,
}

/// No setting of whoever runs this may lead to a real store.
fn exports_for(port: u16) -> String {
    format!(
        "unset ${{!AWS_@}} ${{!RCLONE_@}}
         export AWS_ENDPOINT_URL=http://127.0.0.1:{port} AWS_EC2_METADATA_DISABLED=true
         export AWS_ACCESS_KEY_ID={ACCESS_KEY} AWS_SECRET_ACCESS_KEY={SECRET_KEY}
         export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null RCLONE_CONFIG=/dev/null
         export RCLONE_CONFIG_S3_TYPE=s3 RCLONE_S3_PROVIDER=Minio RCLONE_S3_ENDPOINT=$AWS_ENDPOINT_URL
         export RCLONE_S3_ACCESS_KEY_ID={ACCESS_KEY} RCLONE_S3_SECRET_ACCESS_KEY={SECRET_KEY}\n"
    )
}

impl Minio {
    fn start() -> Self {
        shell(&format!("rm -rf {DATA_FOLDER}"));
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let process = Command::new("minio")
            .args(["server", "--quiet", "--address", &format!("127.0.0.1:{port}"), "--certs-dir"])
            .args([format!("{DATA_FOLDER}/certs"), format!("{DATA_FOLDER}/objects")])
            .envs([("MINIO_ROOT_USER", ACCESS_KEY), ("MINIO_ROOT_PASSWORD", SECRET_KEY)])
            .envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off"), ("MINIO_CALLHOME_ENABLE", "off")])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let minio =
            Self { process, near: exports_for(port), far: exports_for(delay::relay(port, ROUND_TRIP)) };
        shell(&format!("{}rclone mkdir s3:vault --retries 30 --retries-sleep 1s", minio.near));
        minio
    }

    /// Puts a folder under the same path in the bucket.
    fn upload(&self, folder: &str) {
        shell(&format!("{}{RCLONE} copy {folder} s3:vault/{folder}", self.near));
    }

    fn timed(&self, name: &str, script: &str) -> Timed {
        timed(name, format!("{}{script}", self.far))
    }

    /// Like [`Self::timed`], for a command that writes to `s3://vault/out`.
    fn timed_writing(&self, name: &str, script: &str) -> Timed {
        self.timed(name, script).after(format!("{}rclone delete s3:vault/out", self.near))
    }

    /// Returns the requests of a command, and the bytes that it fetches as a share of the folder's.
    fn traffic(&self, command: &str, folder: &str) -> (u64, f64) {
        clean();
        let output = shell(&format!("{}fonds {command} s3://vault/{folder} --format json", self.near));
        let document: Value = serde_json::from_str(&output).unwrap();
        let count = |name: &str| document["summary"]["object_storage"][name].as_u64().unwrap();
        let size: f64 = shell(&format!("cat {folder}/* | wc -c")).trim().parse().unwrap();
        (count("requests"), count("bytes_fetched") as f64 / size)
    }
}

impl Drop for Minio {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
        let _ = std::fs::remove_dir_all(DATA_FOLDER);
    }
}

pub fn all() {
    let minio = Minio::start();
    verify(&minio);
    list(&minio);
    memory(&minio);
    write(&minio);
}

fn verify(minio: &Minio) {
    table(
        "Verify on S3, 20 ms away",
        "workload | fonds, s | peer, s | peer | ratio | target | requests | bytes fetched, of the objects'",
    );
    for (name, label) in WORKLOADS {
        for container in CONTAINERS {
            let folder = workload(name, container);
            minio.upload(&folder);
            let download_and_check = format!(
                "{RCLONE} copy s3:vault/{folder} $SCRATCH/.fetched; {}; cd $SCRATCH; {}",
                unpack("$SCRATCH/.fetched", container),
                rhash("sha256")
            );
            let commands = vec![
                minio.timed("fonds", &format!("fonds verify s3://vault/{folder}")),
                minio.timed("rclone, unpack, rhash", &download_and_check),
            ];
            let cells = against_target(&race(3, commands), 2.0);
            let (requests, share) = minio.traffic("verify", &folder);
            println!("| {label}, {container} | {cells} | {requests} | {share:.3} |");
        }
    }
}

fn list(minio: &Minio) {
    table("List on S3", "workload | requests | bytes fetched, of the zip's | target");
    for (name, label) in [("mixed", "a zip of 180 files"), ("large", "a zip of one large file")] {
        let folder = workload(name, "zip");
        minio.upload(&folder);
        let (requests, share) = minio.traffic("list", &folder);
        let missed = if share < 0.02 { "" } else { ", missed" };
        println!("| {label} | {requests} | {:.2}% | 2%{missed} |", share * 100.0);
    }
}

fn write(minio: &Minio) {
    table("Writing to S3, 20 ms away", "job | fonds, s | peer, s | peer | ratio");
    for (name, label) in WORKLOADS {
        let folder = workload(name, "tar.gz");
        let upload_and_check = |from: &str| {
            format!("{RCLONE} copy {from} s3:vault/out; {RCLONE} check --download {from} s3:vault/out")
        };
        let rezip =
            rezip("", &folder, "tar.gz", "7z a -bso0 -bsp0 -tzip -mx=5 -mmt$(nproc) $OUT/$0.zip $0").script;
        let peers = [
            ("copy", "rclone copy, check --download", upload_and_check(&folder)),
            (
                "repack",
                "unpack, 7z, rclone copy, check --download",
                format!("{rezip}; {}", upload_and_check("$OUT")),
            ),
        ];
        for (command, peer, script) in peers {
            let commands = vec![
                minio.timed_writing("fonds", &format!("fonds {command} {folder} --to s3://vault/out")),
                minio.timed_writing(peer, &script),
            ];
            println!("| `{command}` of {label} | {} |", against_best(&race(1, commands)).0);
        }
    }
}

fn memory(minio: &Minio) {
    table("Verify of a 4 GiB object", "container | seconds | peak MiB | target");
    for container in CONTAINERS {
        let folder = four_gibibytes(container);
        minio.upload(&folder);
        clean();
        let (seconds, memory) =
            time_and_memory(&format!("bash -c '{}exec fonds verify s3://vault/{folder}'", minio.far));
        println!(
            "| {container} | {seconds:.1} | {memory:.0} | 256{} |",
            if memory < 256.0 { "" } else { ", missed" }
        );
        shell(&format!("{}rclone delete s3:vault/{folder}", minio.near));
    }
}
