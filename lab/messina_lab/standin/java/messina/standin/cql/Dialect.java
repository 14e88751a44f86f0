package messina.standin.cql;

import java.util.regex.Pattern;
import messina.standin.auth.Passwords;
import messina.standin.system.ScyllaTables;
import org.apache.cassandra.exceptions.InvalidRequestException;

/** Where ScyllaDB's CQL and Cassandra's differ, outside schema statements. */
final class Dialect {
    private static final Pattern DURATION = Pattern.compile("(?i)(\\d+(h|ms|m|s))+");

    private Dialect() {}

    static String toCassandra(Source source) {
        if (source.has(0, "SELECT")) {
            dropScanHints(source);
            redirectSystemTable(source);
        } else if (source.has(0, "CREATE", "ROLE")) {
            markHashedPassword(source);
        } else {
            dropWriteTimeouts(source);
        }
        return source.edited();
    }

    /** Takes them from the end only, and in ScyllaDB's order, so that any other is a syntax error. */
    private static void dropScanHints(Source source) {
        int end = source.size();
        if (source.has(end - 3, "USING", "TIMEOUT")) {
            checkTimeout(source.at(end - 1));
            source.replace(end - 3, end, "");
            end -= 3;
        }
        if (source.has(end - 2, "BYPASS", "CACHE")) {
            source.replace(end - 2, end, "");
        }
    }

    private static void dropWriteTimeouts(Source source) {
        for (int using = source.find("USING", 0); using < source.size(); using = source.find("USING", using + 1)) {
            for (int joint = using; joint == using || source.has(joint, "AND"); joint = afterValue(source, joint + 2)) {
                if (source.has(joint + 1, "TIMEOUT")) {
                    checkTimeout(source.at(joint + 2));
                    boolean leadsOthers = joint == using && source.has(joint + 3, "AND");
                    source.replace(joint, joint + (leadsOthers ? 4 : 3), leadsOthers ? "USING" : "");
                }
            }
        }
    }

    /** Steps over a number, which may be negative, or a bind marker, which may be named. */
    private static int afterValue(Source source, int value) {
        return value + (source.has(value, "-") || source.has(value, ":") ? 2 : 1);
    }

    private static void checkTimeout(Token value) {
        if (value.is("?") || value.is(":")) {
            throw new InvalidRequestException("The stand-in takes USING TIMEOUT only with a literal duration");
        }
        if (value.kind() != Token.Kind.WORD || !DURATION.matcher(value.value()).matches()) {
            throw new InvalidRequestException("Timeout must be a duration in hours to milliseconds, such as 5m");
        }
    }

    private static void redirectSystemTable(Source source) {
        int name = source.find("FROM", 0) + 1;
        if (source.has(name + 1, ".")) {
            ScyllaTables.home(source.at(name).name() + "." + source.at(name + 2).name())
                    .ifPresent(home -> source.replace(name, name + 3, home));
        }
    }

    private static void markHashedPassword(Source source) {
        int hashed = source.find("HASHED", 0);
        if (source.has(hashed, "HASHED", "PASSWORD", "=") && source.at(hashed + 3).kind() == Token.Kind.STRING) {
            String password = Passwords.markAsHashed(source.at(hashed + 3).value());
            source.replace(hashed, hashed + 4, "PASSWORD = '" + password.replace("'", "''") + "'");
        }
    }
}
