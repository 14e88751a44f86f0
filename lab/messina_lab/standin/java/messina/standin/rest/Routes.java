package messina.standin.rest;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Which code answers which method and path. */
final class Routes {
    /** Returns what to send as JSON. */
    interface Query {
        Object answer(Request request) throws Exception;
    }

    /** Answers with an empty body. */
    interface Command {
        void run(Request request) throws Exception;
    }

    private record Route(String method, String[] template, Query query) {
        /** The values of the template's {placeholders}, if the path fits it. */
        Optional<Map<String, String>> match(String[] path) {
            Map<String, String> values = new HashMap<>();
            boolean fits = path.length == template.length;
            for (int i = 0; fits && i < path.length; i++) {
                if (template[i].startsWith("{")) {
                    values.put(template[i].substring(1, template[i].length() - 1), path[i]);
                } else {
                    fits = template[i].equals(path[i]);
                }
            }
            return fits ? Optional.of(values) : Optional.empty();
        }
    }

    private final List<Route> routes = new ArrayList<>();

    void query(String method, String template, Query query) {
        routes.add(new Route(method, template.split("/"), query));
    }

    void get(String template, Query query) {
        query("GET", template, query);
    }

    void command(String method, String template, Command command) {
        query(method, template, request -> {
            command.run(request);
            return null;
        });
    }

    Object answer(String method, String path, Map<String, String> parameters) throws Exception {
        for (Route route : routes) {
            Optional<Map<String, String>> values = route.match(path.split("/"));
            if (route.method().equals(method) && values.isPresent()) {
                parameters.putAll(values.get());
                return route.query().answer(new Request(parameters));
            }
        }
        throw new ApiError(404, "Not found");
    }

    /** ScyllaDB's way of sending a map. */
    static List<Map<String, Object>> pairs(Map<?, ?> map) {
        return map.entrySet().stream()
                .map(entry -> Map.<String, Object>of("key", entry.getKey().toString(), "value", entry.getValue()))
                .toList();
    }
}
