package messina.standin.schema;

import java.util.Map;
import java.util.Optional;
import messina.standin.cdc.CdcTrigger;
import messina.standin.cdc.LogSchema;
import messina.standin.config.Release;
import messina.standin.config.ScyllaConfig;
import org.apache.cassandra.cql3.Operator;
import org.apache.cassandra.cql3.Relation;
import org.apache.cassandra.cql3.SingleColumnRelation;
import org.apache.cassandra.cql3.statements.schema.AlterSchemaStatement;
import org.apache.cassandra.cql3.statements.schema.AmendedSchemaStatement;
import org.apache.cassandra.exceptions.ConfigurationException;
import org.apache.cassandra.exceptions.InvalidRequestException;
import org.apache.cassandra.exceptions.UnauthorizedException;
import org.apache.cassandra.schema.ColumnMetadata;
import org.apache.cassandra.schema.KeyspaceMetadata;
import org.apache.cassandra.schema.Keyspaces;
import org.apache.cassandra.schema.TableMetadata;
import org.apache.cassandra.schema.ViewMetadata;

/** CREATE, ALTER or DROP of a table or view, with ScyllaDB's options and the CDC log kept in step. */
public final class TableChange extends AmendedSchemaStatement {
    private final Optional<CdcOptions> cdc;
    private final Optional<TombstoneGc> tombstoneGc;
    private final Optional<RateLimit> rateLimit;
    private final Map<String, String> recorded;

    public TableChange(AlterSchemaStatement original, Optional<CdcOptions> cdc,
            Optional<TombstoneGc> tombstoneGc, Optional<RateLimit> rateLimit, Map<String, String> recorded) {
        super(original);
        this.cdc = cdc;
        this.tombstoneGc = tombstoneGc;
        this.rateLimit = rateLimit;
        this.recorded = recorded;
    }

    @Override
    protected Keyspaces amend(Keyspaces before, Keyspaces after) {
        String name = original.getAuditLogContext().scope;
        TableMetadata previous = before.getNullable(keyspaceName).getTableOrViewNullable(name);
        KeyspaceMetadata keyspace = after.getNullable(keyspaceName);
        TableMetadata table = keyspace.getTableOrViewNullable(name);
        if (previous != null && LogSchema.isLog(previous)) {
            checkLogChange(keyspace, previous, table);
        }
        if (table == null) {
            return after.withAddedOrUpdated(LogSchema.dropFor(keyspace, name));
        }
        table = previous == null ? created(keyspace, table) : altered(table);
        table = withOptions(keyspace, table);
        return after.withAddedOrUpdated(table.isView()
                ? withView(keyspace, table)
                : LogSchema.mirror(keyspace.withSwapped(keyspace.tables.withSwapped(table)), table));
    }

    private void checkLogChange(KeyspaceMetadata keyspace, TableMetadata log, TableMetadata changed) {
        boolean active = LogSchema.isActiveLog(keyspace, log);
        if (active && changed == null) {
            throw new UnauthorizedException("Cannot drop CDC log table " + log + " while CDC is enabled");
        }
        if (active && !changed.regularColumns().equals(log.regularColumns())) {
            throw new InvalidRequestException("You cannot modify the set of columns of a CDC log table directly.");
        }
        if (changed != null && !changed.clusteringColumns().equals(log.clusteringColumns())) {
            throw new InvalidRequestException("Cannot rename a column of a CDC log table.");
        }
        if (tombstoneGc.filter(TombstoneGc::waitsForRepair).isPresent()) {
            throw new InvalidRequestException("The 'repair' mode for tombstone_gc is not allowed on CDC log tables.");
        }
    }

    private static TableMetadata created(KeyspaceMetadata keyspace, TableMetadata table) {
        boolean tablets = Tablets.usedBy(keyspace.name);
        if (tablets) {
            Tablets.checkEnoughNodes(keyspace);
        }
        if (tablets && table.isView()) {
            Tablets.checkRackValid(keyspace, "Materialized views and secondary indexes on tablets need");
        }
        TombstoneGc gc = tablets && isReplicated(keyspace) ? TombstoneGc.REPAIR : TombstoneGc.TIMEOUT;
        return gc.setOn(table.isView() ? table : CdcTrigger.attachTo(table));
    }

    private TableMetadata altered(TableMetadata table) {
        if (cdc.filter(options -> options.values().isEmpty()).isPresent()) {
            throw new InvalidRequestException("Altering CDC options requires specifying \"enabled\" flag");
        }
        return table;
    }

    private TableMetadata withOptions(KeyspaceMetadata keyspace, TableMetadata table) {
        if (tombstoneGc.filter(TombstoneGc::waitsForRepair).isPresent() && !isReplicated(keyspace)) {
            throw new ConfigurationException(
                    "tombstone_gc option with mode = repair not supported for table with RF one");
        }
        TableMetadata result = tombstoneGc.map(gc -> gc.setOn(table)).orElse(table);
        if (rateLimit.isPresent()) {
            result = rateLimit.get().setOn(result);
        }
        boolean canLog = Release.hasCdcOnTablets() || !Tablets.usedBy(keyspace.name);
        if (cdc.filter(CdcOptions::enabled).isPresent() && !canLog) {
            throw new InvalidRequestException("Cannot create CDC log for " + table + ": its keyspace uses tablets");
        }
        if (cdc.isPresent()) {
            result = Extensions.with(result, CdcOptions.NAME, cdc.get().values());
        }
        return recorded.isEmpty() ? result : Extensions.merge(result, Extensions.RECORDED_OPTIONS, recorded);
    }

    private static KeyspaceMetadata withView(KeyspaceMetadata keyspace, TableMetadata table) {
        ViewMetadata view = keyspace.views.getNullable(table.name);
        if (CdcOptions.of(table).enabled()) {
            throw new InvalidRequestException("Cannot enable CDC for a materialized view");
        }
        if (LogSchema.isLog(keyspace.tables.getNullable(view.baseTableName))) {
            throw new InvalidRequestException("Materialized views cannot be created on CDC Log tables");
        }
        for (Relation relation : view.whereClause.relations) {
            if (relation.operator() == Operator.IS_NOT && relation instanceof SingleColumnRelation notNull
                    && ScyllaConfig.current().flag("strict_is_not_null_in_views", false)) {
                ColumnMetadata column = table.getColumn(notNull.getEntity());
                if (column == null || !column.isPrimaryKeyColumn()) {
                    throw new InvalidRequestException("IS NOT NULL is allowed only on the view's primary key");
                }
            }
        }
        return keyspace.withSwapped(keyspace.views.withSwapped(view.copy(table)));
    }

    private static boolean isReplicated(KeyspaceMetadata keyspace) {
        return keyspace.createReplicationStrategy().getReplicationFactor().allReplicas > 1;
    }
}
