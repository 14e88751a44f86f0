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
        // A node that was stopped while it waited has data, and keeps to the seeds that it began with.
        Path awaited = data.resolve("system/discovery");
        if (!others.isEmpty() && !Files.exists(awaited.getParent())) {
            Files.createDirectory(awaited.getParent());
            Files.write(awaited, others);
        }
        if (Files.exists(awaited)) {
            awaitAny(Files.readAllLines(awaited), config.number("storage_port", 7000));
            Files.delete(awaited);
        }
    }

    /** Like ScyllaDB it has no deadline: any of them may have begun the cluster. */
    private static void awaitAny(List<String> seeds, int port) throws InterruptedException {
        while (seeds.stream().noneMatch(seed -> answers(seed, port))) {
            System.out.println("Waiting for the seeds " + seeds);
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
