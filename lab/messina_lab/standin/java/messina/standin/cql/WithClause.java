package messina.standin.cql;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.cassandra.exceptions.SyntaxException;

/** The options after WITH in a schema statement, from which ScyllaDB's own can be taken out. */
final class WithClause {
    private record Span(int from, int to) {}

    private final Source source;
    private final int with;
    private final List<Span> options = new ArrayList<>();

    WithClause(Source source) {
        this.source = source;
        with = source.find("WITH", 0);
        for (int from = with + 1; from <= source.size(); ) {
            int to = source.find("AND", from);
            options.add(new Span(from, to));
            from = to + 1;
        }
    }

    /** The value of an option, as it was written. */
    Optional<String> text(String name) {
        return find(name).map(span -> source.text(span.from() + 2, span.to()));
    }

    Optional<Map<String, String>> map(String name) {
        return find(name).map(span -> parseMap(name, span.from() + 2, span.to() - 1));
    }

    void remove(String name) {
        find(name).ifPresent(options::remove);
    }

    /** Writes the remaining options back; the filler stands in if none remains. */
    void rewrite(String filler) {
        if (with < source.size()) {
            List<String> kept = options.stream().map(span -> source.text(span.from(), span.to())).toList();
            source.replace(with, source.size(), "WITH " + (kept.isEmpty() ? filler : String.join(" AND ", kept)));
        }
    }

    private Optional<Span> find(String name) {
        List<Span> found = options.stream()
                .filter(span -> source.at(span.from()).name().equals(name) && source.has(span.from() + 1, "="))
                .toList();
        if (found.size() > 1) {
            throw new SyntaxException("Multiple definition for property '" + name + "'");
        }
        return found.stream().findFirst();
    }

    private Map<String, String> parseMap(String name, int open, int close) {
        SyntaxException notAMap =
                new SyntaxException("Invalid value for property '" + name + "'. It should be a map.");
        if (!source.has(open, "{") || !source.has(close, "}")) {
            throw notAMap;
        }
        Map<String, String> entries = new LinkedHashMap<>();
        for (int key = open + 1; key < close; ) {
            int end = Math.min(source.find(",", key), close);
            if (source.at(key).kind() != Token.Kind.STRING || !source.has(key + 1, ":") || end < key + 3) {
                throw notAMap;
            }
            Token first = source.at(key + 2);
            String value = first.kind() == Token.Kind.STRING ? first.value() : first.name();
            entries.put(source.at(key).value(), end == key + 3 ? value : source.text(key + 2, end));
            key = end + 1;
        }
        return entries;
    }
}
