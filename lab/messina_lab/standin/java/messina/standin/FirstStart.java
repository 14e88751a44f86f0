package messina.standin;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import messina.standin.config.ScyllaConfig;

/** What ScyllaDB does with an empty data directory, before it begins or joins a cluster. */
final class FirstStart {
    private static final int PAUSE_MS = 1000;

    private FirstStart() {}

    static void prepare(ScyllaConfig config) throws IOException, InterruptedException {
        Path data = Files.createDirectories(config.dataDirectory());
        Files.write(data.resolve(".lock"), new byte[0]);
        List<String> others = config.seeds().stream().filter(seed -> !seed.equals(config.ownAddress())).toList();
        if (others.isEmpty() || Files.exists(data.resolve("system"))) {
            return;
        }
        // Like ScyllaDB it has no deadline: any of them may have begun the cluster.
        while (others.stream().noneMatch(seed -> answers(seed, config.number("storage_port", 7000)))) {
            System.out.println("Waiting for the seeds " + others);
            Thread.sleep(PAUSE_MS);
        }
    }

    private static boolean answers(String host, int port) {
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(host, port), PAUSE_MS);
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
