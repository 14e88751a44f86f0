package org.apache.cassandra.cql3.statements.schema;

import java.util.Set;
import org.apache.cassandra.audit.AuditLogContext;
import org.apache.cassandra.auth.IResource;
import org.apache.cassandra.schema.Keyspaces;
import org.apache.cassandra.schema.Keyspaces.KeyspacesDiff;
import org.apache.cassandra.service.ClientState;
import org.apache.cassandra.transport.Event.SchemaChange;

/**
 * One of Cassandra's schema statements plus the stand-in's changes, applied as one schema version.
 * It lives in Cassandra's package because the methods that it forwards are private to that package.
 */
public abstract class AmendedSchemaStatement extends AlterSchemaStatement {
    protected final AlterSchemaStatement original;

    protected AmendedSchemaStatement(AlterSchemaStatement original) {
        super(original.keyspace());
        this.original = original;
    }

    /** The schema to commit, given the one before the original statement and the one after it. */
    protected abstract Keyspaces amend(Keyspaces before, Keyspaces after);

    @Override
    public Keyspaces apply(Keyspaces before) {
        Keyspaces after = original.apply(before);
        return after == before ? before : amend(before, after);
    }

    @Override
    public void authorize(ClientState client) {
        original.authorize(client);
    }

    @Override
    public void validate(ClientState client) {
        original.validate(client);
    }

    @Override
    public AuditLogContext getAuditLogContext() {
        return original.getAuditLogContext();
    }

    @Override
    SchemaChange schemaChangeEvent(KeyspacesDiff diff) {
        return original.schemaChangeEvent(diff);
    }

    @Override
    Set<IResource> createdResources(KeyspacesDiff diff) {
        return original.createdResources(diff);
    }
}
